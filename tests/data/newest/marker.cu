// The mark shows which image ran.
extern "C" __global__ void marker(int *mark) {
    *mark = __CUDA_ARCH__ / 10;
}
