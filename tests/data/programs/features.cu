// Uses what a module needs beyond its kernels, and prints a line for each. With SEPARATE, it calls another file.
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

__device__ int counter = 5;
__constant__ int table[3] = {10, 20, 30};
__managed__ int shared_with_host = 7;

#ifdef SEPARATE
__device__ int tripled(int value);
#else
__device__ int tripled(int value) { return 3 * value; }
#endif

__global__ void use_all(cudaTextureObject_t texture) {
    counter += table[2];
    shared_with_host = tripled(shared_with_host);
    printf("printf %d, texture %.1f\n", table[0], tex1Dfetch<float>(texture, 1));
}

extern "C" int run_features() {
    const float values[] = {1.5f, 2.5f};
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture = 0;
    cudaMalloc(&resource.res.linear.devPtr, sizeof values);
    cudaMemcpy(resource.res.linear.devPtr, values, sizeof values, cudaMemcpyHostToDevice);
    resource.res.linear.desc = cudaCreateChannelDesc<float>();
    resource.res.linear.sizeInBytes = sizeof values;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    int number = 40;
    cudaMemcpyToSymbol(table, &number, sizeof number, 2 * sizeof number);
    use_all<<<1, 1>>>(texture);
    const cudaError_t launched = cudaGetLastError();
    if (launched || cudaDeviceSynchronize())
        return printf("error %d\n", launched), 1;
    cudaMemcpyFromSymbol(&number, counter, sizeof number);
    printf("device and constant %d, managed %d\n", number, shared_with_host);
    thrust::device_vector<int> numbers(1000);
    thrust::sequence(numbers.begin(), numbers.end(), 1000, -1);
    thrust::sort(numbers.begin(), numbers.end());
    printf("thrust %d %d\n", int(numbers[0]), thrust::reduce(numbers.begin(), numbers.end()));
    return 0;
}

#ifndef LIBRARY
int main() { return run_features(); }
#endif
