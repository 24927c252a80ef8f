/* Constants for each GPU architecture, on which host and device agree. This header stands alone: it needs no
 * other file of kernfit and no library. C11, or C++14 under nvcc, clang and NVRTC.
 *
 *     #define SUM_ROWS(DEFAULT, FROM) DEFAULT(32, 1) FROM(50, 128, 2) FROM(90, 256, 4) FROM(90a, 512, 4)
 *     KF_TUNE_TABLE(sum_tuning, SUM_ROWS, threads, items);
 *
 *     static __global__ void __launch_bounds__(KF_TUNED(sum_tuning).threads) sum(const float *in) {
 *         __shared__ float partial[KF_TUNED(sum_tuning).threads];
 *         ...
 *     }
 *
 *     sum_tuning row;
 *     if (kf_tune_row(&row) == cudaSuccess)
 *         sum<<<blocks, row.threads>>>(in);
 *
 * kf_tune_row answers for the file that calls it. So call it in the function that launches, and make a tuned
 * kernel or device function in a header `static`: else the linker may keep another file's copy.
 *
 * A kernel's signature and its own template arguments must not depend on KF_TUNED, because CUDA needs them to
 * be the same for every target. In a host function KF_TUNED is a compile error. With nvcc's
 * --expt-relaxed-constexpr it is not, and the host then gets the default row.
 *
 * C and the driver API get a row from sum_tuning_for(target). The number comes from KF_TUNE_TARGET,
 * kf_tune_target or kf_tune_module_target.
 *
 * Names that end in an underscore are private.
 */
#ifndef KERNFIT_TUNE_H
#define KERNFIT_TUNE_H

/* Defines the struct `name`, with an int for each field, and `name name_for(int target)`, which gives the
 * last row that applies to a target. `rows` is a macro that lists one DEFAULT(values) and then any number of
 * FROM(target, values), in rising order. A row for 90 applies from 9.0 up; one for 100f to the `f` and `a`
 * targets of that family from 10.0 up; and one for 90a to that target alone. */
#define KF_TUNE_TABLE(name, rows, ...)                                                                       \
    KF_TUNE_DEFINE_(name, rows, sizeof(name) / sizeof(int), int __VA_ARGS__;)

/* The same with up to 16 fields of any arithmetic types, each given as a declaration:
 * KF_TUNE_TYPED_TABLE(name, rows, int threads, float scale, bool unrolled). */
#define KF_TUNE_TYPED_TABLE(name, rows, ...)                                                                 \
    KF_TUNE_DEFINE_(name, rows,                                                                              \
                    KF_TUNE_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),    \
                    KF_TUNE_FIELDS_(__VA_ARGS__, KF_TUNE_NO_FIELDS_))

#define KF_TUNE_DEFINE_(name, rows, field_count, ...)                                                        \
    typedef struct name {                                                                                    \
        __VA_ARGS__                                                                                          \
    } name;                                                                                                  \
    KF_TUNE_FUNCTION_ name name##_for(int kf_target_) {                                                      \
        const struct {                                                                                       \
            int from;                                                                                        \
            name values;                                                                                     \
        } kf_rows_[] = {rows(KF_TUNE_DEFAULT_ROW_, KF_TUNE_ROW_)};                                           \
        int kf_last_ = (int)(sizeof kf_rows_ / sizeof kf_rows_[0]) - 1;                                      \
        while (kf_last_ > 0 && !kf_tune_applies_(kf_rows_[kf_last_].from, kf_target_))                       \
            kf_last_--;                                                                                      \
        return kf_rows_[kf_last_].values;                                                                    \
    }                                                                                                        \
    KF_TUNE_CUDA_PART_(name)                                                                                 \
    KF_TUNE_ASSERT_(rows(KF_TUNE_TRUE_OR_, KF_TUNE_NOTHING_) 0, "table " #name " has no DEFAULT row");       \
    KF_TUNE_ASSERT_(rows(KF_TUNE_NOTHING_, KF_TUNE_IS_TARGET_AND_) 1,                                        \
                    "table " #name " has a row whose target is not like 86, 90a or 100f");                   \
    KF_TUNE_ASSERT_(-1 < rows(KF_TUNE_DEFAULT_RISES_, KF_TUNE_RISES_) 0x7fffffff,                            \
                    "table " #name " has rows out of order or twice: list DEFAULT, then rising targets, "    \
                    "as in 90, 90a, 100, 100f, 100a");                                                       \
    KF_TUNE_ASSERT_((field_count) == rows(KF_TUNE_DEFAULT_SAME_SIZE_, KF_TUNE_SAME_SIZE_)(field_count),      \
                    "table " #name " has a row without exactly one value for each field")

/* The number of a target, for name_for: KF_TUNE_TARGET(86), KF_TUNE_TARGET(90a). It is 4 times the
 * capability, plus 1 for `f` or 2 for `a`. Zero gets the default row. */
#define KF_TUNE_TARGET(target) KF_TUNE_NUMBER_(0x##target)

/* 90a and 100f are not numbers, but 0x90a and 0x100f are. */
#define KF_TUNE_SUFFIX_(hex) (2 * ((hex) % 16 == 0xa) + ((hex) % 16 == 0xf))
#define KF_TUNE_DIGITS_(hex) ((hex) >> 4 * (KF_TUNE_SUFFIX_(hex) != 0))
#define KF_TUNE_DECIMAL_(digits) ((digits) / 256 * 100 + (digits) / 16 % 16 * 10 + (digits) % 16)
#define KF_TUNE_NUMBER_(hex) (4 * KF_TUNE_DECIMAL_(KF_TUNE_DIGITS_(hex)) + KF_TUNE_SUFFIX_(hex))
#define KF_TUNE_IN_RANGE_(number) ((number) >= 4 * 10 && (number) < 1024 && (number) % 4 != 3)

/* A declaration that declares nothing fills the places of the fields that are not given. */
#define KF_TUNE_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define KF_TUNE_NO_FIELD_ KF_TUNE_ASSERT_(1, "")
#define KF_TUNE_4_TIMES_(field) field, field, field, field
#define KF_TUNE_NO_FIELDS_                                                                                   \
    KF_TUNE_4_TIMES_(KF_TUNE_NO_FIELD_), KF_TUNE_4_TIMES_(KF_TUNE_NO_FIELD_),                                \
        KF_TUNE_4_TIMES_(KF_TUNE_NO_FIELD_), KF_TUNE_4_TIMES_(KF_TUNE_NO_FIELD_)
#define KF_TUNE_FIELDS_(...) KF_TUNE_16_FIELDS_(__VA_ARGS__)
/* clang-format off */
#define KF_TUNE_16_FIELDS_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
    a; b; c; d; e; f; g; h; i; j; k; l; m; n; o; p;
/* clang-format on */

/* What DEFAULT and FROM stand for in each pass over the rows. "A && A <" chains a row to both neighbours. */
#define KF_TUNE_DEFAULT_ROW_(...) {0, {__VA_ARGS__}},
#define KF_TUNE_ROW_(target, ...) {KF_TUNE_TARGET(target), {__VA_ARGS__}},
#define KF_TUNE_NOTHING_(...)
#define KF_TUNE_TRUE_OR_(...) 1 ||
#define KF_TUNE_IS_TARGET_AND_(target, ...) KF_TUNE_IS_TARGET_(0x##target, KF_TUNE_TARGET(target)) &&
#define KF_TUNE_IS_TARGET_(hex, number)                                                                      \
    (KF_TUNE_DIGITS_(hex) % 16 < 10 && KF_TUNE_DIGITS_(hex) / 16 % 16 < 10 && KF_TUNE_IN_RANGE_(number) &&   \
     (number) / 4 >= (KF_TUNE_SUFFIX_(hex) == 1   ? 100                                                      \
                      : KF_TUNE_SUFFIX_(hex) == 2 ? 90                                                       \
                                                  : 0))
#define KF_TUNE_DEFAULT_RISES_(...) 0 && 0 <
#define KF_TUNE_RISES_(target, ...) KF_TUNE_TARGET(target) && KF_TUNE_TARGET(target) <
#define KF_TUNE_DEFAULT_SAME_SIZE_(...) KF_TUNE_SIZE_(__VA_ARGS__) && KF_TUNE_SIZE_(__VA_ARGS__) ==
#define KF_TUNE_SAME_SIZE_(target, ...) KF_TUNE_DEFAULT_SAME_SIZE_(__VA_ARGS__)

#if defined(__CUDACC__) || defined(__CUDA__)
#define KF_TUNE_CUDA_ 1
#define KF_TUNE_ANYWHERE_ __host__ __device__
#else
#define KF_TUNE_ANYWHERE_
#endif

/* Every function here is static, so that the linker cannot give one file the copy of another. */
#ifdef __cplusplus
#define KF_TUNE_FUNCTION_ KF_TUNE_UNUSED_ static inline KF_TUNE_ANYWHERE_ constexpr
#define KF_TUNE_ASSERT_ static_assert
#define KF_TUNE_SIZE_(...) (sizeof(kf_tune_ints_(__VA_ARGS__)) / sizeof(int))
extern "C++" template <class... Values> KF_TUNE_ANYWHERE_ int (&kf_tune_ints_(Values...))[sizeof...(Values)];
#else
#define KF_TUNE_FUNCTION_ KF_TUNE_UNUSED_ static inline
#define KF_TUNE_ASSERT_ _Static_assert
#define KF_TUNE_SIZE_(...) (sizeof((long double[]){__VA_ARGS__}) / sizeof(long double))
#endif

#if defined(__GNUC__) || defined(__CUDACC_RTC__)
#define KF_TUNE_UNUSED_ __attribute__((unused))
#else
#define KF_TUNE_UNUSED_
#endif

/* 10.1 is the old number of 11.0, and not of the 10.x family. */
KF_TUNE_FUNCTION_ int kf_tune_family_(int target) {
    return target / 4 == 101 ? 11 : target / 40;
}

KF_TUNE_FUNCTION_ int kf_tune_applies_(int from, int target) {
    if (from % 4 == 2)
        return target == from;
    if (from % 4 == 1 && (target % 4 == 0 || kf_tune_family_(target) != kf_tune_family_(from)))
        return 0;
    return target >= from;
}

#ifndef KF_TUNE_CUDA_
#define KF_TUNE_CUDA_PART_(name)
#else

/* The row of the target being compiled, as a constant expression. For device code and __launch_bounds__. */
#define KF_TUNED(name) name##_compiled_()

/* Defines an empty kernel, with C linkage, from which kf_tune_module_target reads the target. For code that
 * is loaded through the driver API, such as NVRTC's. */
#define KF_TUNE_PROBE(name)                                                                                  \
    extern "C" __global__ void __launch_bounds__(KF_TUNE_COMPILED_) name() {                                 \
    }

/* The FEAT macros are for compilers before CUDA 12.9. */
#if !defined(__CUDA_ARCH__)
#define KF_TUNE_COMPILED_ 1 /* the host pass: the default row, and a valid launch bound */
#elif defined(__CUDA_ARCH_SPECIFIC__) || defined(__CUDA_ARCH_FEAT_SM90_ALL) ||                               \
    defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM101_ALL) ||                            \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) || defined(__CUDA_ARCH_FEAT_SM110_ALL) ||                            \
    defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
#define KF_TUNE_COMPILED_ (__CUDA_ARCH__ / 10 * 4 + 2)
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#define KF_TUNE_COMPILED_ (__CUDA_ARCH__ / 10 * 4 + 1)
#else
#define KF_TUNE_COMPILED_ (__CUDA_ARCH__ / 10 * 4)
#endif

#define KF_TUNE_CUDA_PART_(name)                                                                             \
    KF_TUNE_UNUSED_ static inline __device__ constexpr name name##_compiled_() {                             \
        return name##_for(KF_TUNE_COMPILED_);                                                                \
    }                                                                                                        \
    KF_TUNE_FUNCTION_ name kf_tune_row_for_(const name *, int kf_target_) {                                  \
        return name##_for(kf_target_);                                                                       \
    }

#if defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)

/* Each image of this file records its target as the launch bound of an empty kernel. The driver then reports
 * the bound of the image that it chose, which no link or JIT changes, and nothing needs to be launched. As a
 * template, it is compiled only into the files that ask. */
template <class> static __global__ void __launch_bounds__(KF_TUNE_COMPILED_) kf_tune_probe_() {
}

/* The target of this file's image that runs on the current GPU. When none loads, gives the runtime's error
 * and target 0. Creates the context if there is none; does not launch, copy or synchronise. */
template <class Unused = void> static cudaError_t kf_tune_target(int *target) {
    cudaFuncAttributes attributes;
    const cudaError_t status =
        cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(&kf_tune_probe_<Unused>));
    *target = status == cudaSuccess ? attributes.maxThreadsPerBlock : 0;
    return status;
}

/* The row that this file's kernels have on the current GPU. On failure, the default row. */
template <class Row> static cudaError_t kf_tune_row(Row *row) {
    int target;
    const cudaError_t status = kf_tune_target<decltype(void(row))>(&target);
    *row = kf_tune_row_for_(row, target);
    return status;
}

#endif
#endif

/* For the driver API, in C or C++: include <cuda.h> first. */
#if defined(CUDA_VERSION) && !defined(__CUDACC_RTC__)

/* The target of a loaded module, whose source has KF_TUNE_PROBE(probe). On failure, target 0. */
KF_TUNE_UNUSED_ static inline CUresult kf_tune_module_target(CUmodule module, const char *probe,
                                                             int *target) {
    CUfunction function;
    int bound = 0;
    CUresult status = cuModuleGetFunction(&function, module, probe);
    if (status == CUDA_SUCCESS)
        status = cuFuncGetAttribute(&bound, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    if (status == CUDA_SUCCESS && !KF_TUNE_IN_RANGE_(bound))
        status = CUDA_ERROR_INVALID_VALUE;
    *target = status == CUDA_SUCCESS ? bound : 0;
    return status;
}

#endif
#endif
