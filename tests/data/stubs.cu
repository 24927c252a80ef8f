// Each name starts with what kernfit should say of the kernel when it is built for a target below 9.0.
#include <cassert>
#include <cstdio>

#if __CUDA_ARCH__ >= 900
#define OLD(code) x[threadIdx.x] = 7
#else
#define OLD(code) code
#endif

extern "C" {
__global__ void empty_body(int *x) {
    OLD();
}
__global__ void prints_always(int *x) {
    OLD(printf("needs 9.0\n"));
}
__global__ void prints_once(int *x) {
    OLD(if (threadIdx.x == 0) printf("needs %d\n", 900));
}
__global__ void traps_at_once(int *x) {
    OLD(__trap());
}
__global__ void traps_by_assert(int *x) {
    OLD(assert(false));
}
__global__ void traps_after_printing(int *x) {
    OLD(printf("%s:%d: %s\n", __FILE__, __LINE__, __func__); __trap());
}
__global__ void traps_after_one_print(int *x) {
    OLD(if (threadIdx.x == 0) printf("needs 9.0\n"); __trap());
}

__global__ void works_one_line(int *x) {
    x[0] = 7;
}
__global__ void works_atomically(int *x) {
    OLD(atomicAdd(x, 7));
}
__global__ void works_and_prints(int *x) {
    OLD(printf("slow path\n"); x[0] = 7);
}
__global__ void works_and_asserts(int *x) {
    OLD(assert(x); x[0] = 7);
}
__global__ void works_or_traps(int *x) {
    OLD(if (!x) __trap(); x[0] = 7);
}
__global__ void works_as_nothing_everywhere(int *) {
}
__global__ void works_as_a_greeting_everywhere(int *) {
    printf("hello\n");
}
__global__ void works_as_a_sum_everywhere(int *, float a) {
    printf("%f\n", a * a + 1);
}
__global__ void works_for_ever(volatile int *x) {
    OLD(for (;;) x[0] = 7);
}
}
