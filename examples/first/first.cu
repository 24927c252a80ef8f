#include <kernfit/startup.h>
#include <stdio.h>

__global__ void greet() {
    printf("Hello from the GPU.\n");
}

int main() {
    static const char here = 0; // any function or static object of the binary to judge
    char why[512];
    const int device = kf_usable_device(&here, why, sizeof why);
    if (device < 0) {
        printf("Using the CPU. %s\n", why);
        return 0;
    }
    cudaSetDevice(device);
    greet<<<1, 1>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
