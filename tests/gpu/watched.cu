// Kernels that work, trap and fault, as a program or as a library. It never looks at an error.
#include <chrono>
#include <cstdio>
#include <cstring>

__global__ void works(float *x) {
    x[0] += 1;
}

__global__ void faults(float *x) {
    x[1LL << 40] = 1;
}

__global__ void stub(float *x) {
#if __CUDA_ARCH__ == 750
    x[0] = 2;
#else
    __trap();
#endif
}

#ifdef LONG
__global__ void lengthy(float *x) {
    float sum = x[0];
#pragma unroll
    for (int i = 0; i < LONG; i++)
        sum = sinf(sum + x[i % 4] * i);
    x[0] = sum;
}
#endif

static void time_launches(float *x) {
    const int count = 200000;
    works<<<1, 1>>>(x);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++)
        works<<<1, 1>>>(x);
    cudaDeviceSynchronize();
    printf("%g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count);
}

static void fault_in_graph(float *x) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    faults<<<1, 1, 0, stream>>>(x);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&instance, graph, 0);
    cudaGraphLaunch(instance, stream);
}

extern "C" int act(const char *what) {
    float *x = nullptr;
    cudaMalloc(&x, 16);
    if (!strcmp(what, "works"))
        works<<<1, 1>>>(x);
    if (!strcmp(what, "faults"))
        faults<<<1, 1>>>(x);
    if (!strcmp(what, "stub")) {
        stub<<<1, 1>>>(x);
        works<<<1, 1>>>(x);
    }
#ifdef LONG
    if (!strcmp(what, "lengthy"))
        lengthy<<<1, 1>>>(x);
#endif
    if (!strcmp(what, "graph"))
        fault_in_graph(x);
    if (!strcmp(what, "loop"))
        time_launches(x);
    return cudaGetLastError() | cudaDeviceSynchronize();
}

int main(int, char **arguments) {
    act(arguments[1]);
}
