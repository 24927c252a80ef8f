// The other file of a device link with features.cu.
__device__ int factor = 3;
__device__ int tripled(int value) { return factor * value; }
