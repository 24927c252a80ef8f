/* Will this binary run on that GPU and driver? Needs no GPU, driver or toolkit.
 *
 *     kf_result *result;
 *     if (kf_check(binary, &gpu, NULL, NULL, &result, &error) == KF_OK)
 *         puts(kf_verdict_name(result->verdict));
 */
#ifndef KERNFIT_VERDICT_H
#define KERNFIT_VERDICT_H

#include <kernfit/binary.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A larger number is worse. */
typedef enum kf_verdict {
    KF_VERDICT_NONE = 0,    /* there is no device code */
    KF_VERDICT_NATIVE = 1,  /* machine code for this GPU loads */
    KF_VERDICT_JIT = 2,     /* it runs after the driver compiles PTX */
    KF_VERDICT_UNKNOWN = 3, /* the evidence does not decide */
    KF_VERDICT_PARTIAL = 4, /* some kernels will not load */
    KF_VERDICT_FAILS = 5,   /* nothing loads */
} kf_verdict;

/* Why code does not load, or may not. docs/json.md describes each under its name. */
typedef enum kf_reason {
    KF_REASON_NONE = 0,
    KF_REASON_DRIVER_TOO_OLD = 1,
    KF_REASON_DRIVER_PREDATES_GPU = 2,
    KF_REASON_DRIVER_DROPPED_GPU = 3,
    KF_REASON_COMPRESSION_TOO_NEW = 4,
    KF_REASON_CODE_TOO_NEW = 5,
    KF_REASON_JIT_DISABLED = 6,
    KF_REASON_JIT_COMPILER_MISSING = 7,
    KF_REASON_PTX_TOO_NEW = 8,
    KF_REASON_JIT_FORCED = 9,
    KF_REASON_CANNOT_RELINK = 10,
    KF_REASON_NO_IMAGE = 11,
    KF_REASON_OTHER_VENDOR = 12,
    KF_REASON_UNKNOWN_ENTRY = 13,
    KF_REASON_DRIVER_NOT_GIVEN = 14,
    KF_REASON_FEATURE_NOT_GIVEN = 15,
    KF_REASON_PAST_TABLES = 16,
    KF_REASON_KERNELS_UNKNOWN = 17,
    KF_REASON_LINK_UNKNOWN = 18,
    KF_REASON_NO_SUCH_KERNEL = 19,
    KF_REASON_TRIAL_FAILED = 20,
    KF_REASON_TRIAL_UNFINISHED = 21,
    KF_REASON_NEEDS_LINK = 22,
    KF_REASON_OPENMP_TOO_OLD = 23,
    KF_REASON_OPENMP_UNKNOWN = 24,
    KF_REASON_LINK_INCOMPLETE = 25,
    KF_REASON_WRONG_PROCESSOR = 26,
    KF_REASON_CONCAT_TOO_NEW = 27,
    KF_REASON_CONCAT_UNKNOWN = 28,
    KF_REASON_TILE_UNKNOWN = 29,
    KF_REASON_TILE_EMPTY = 30,
    KF_REASON_CODE_ELSEWHERE = 31,
    KF_REASON_STUB = 32,
} kf_reason;

typedef enum kf_outcome {
    KF_OUTCOME_IGNORED = 0, /* no kernels, another vendor's, a link input, or not asked about */
    KF_OUTCOME_NATIVE = 1,
    KF_OUTCOME_JIT = 2,
    KF_OUTCOME_UNKNOWN = 3,
    KF_OUTCOME_MISSING = 4,
    KF_OUTCOME_OTHER_GPUS = 5, /* set aside, for the excuse given */
} kf_outcome;

typedef enum kf_excuse {
    KF_EXCUSE_NONE = 0,
    KF_EXCUSE_UNREGISTERED = 1, /* the binary loads it itself, when it wants to */
    KF_EXCUSE_SPECIALISED = 2,  /* it has only a and f targets, of other GPUs */
    KF_EXCUSE_EXPECTED_GAP = 3,
    KF_EXCUSE_CHOSEN_AT_RUN_TIME = 4, /* no GPU could load the whole binary, so it must choose */
} kf_excuse;

/* What happens to one module. */
typedef struct kf_load {
    kf_outcome outcome;
    kf_excuse excuse;
    kf_reason reason;
    int cuda_error;
    int image; /* the one that loads, counted from 0 within the module; -1 for none */
} kf_load;

typedef enum kf_advice_kind {
    KF_ADVICE_CAUSE = 1,
    KF_ADVICE_ERROR = 2, /* what the user would have seen */
    KF_ADVICE_FIX = 3,
    KF_ADVICE_WARNING = 4, /* a reason to doubt the verdict */
    KF_ADVICE_NOTE = 5,
} kf_advice_kind;

typedef struct kf_advice {
    kf_advice_kind kind;
    const char *text; /* whole sentences, safe to print */
} kf_advice;

typedef struct kf_result {
    kf_verdict verdict;
    kf_reason reason;  /* the one that the driver would report */
    uint64_t reasons;  /* all of them: bit (1 << reason) for each */
    int cuda_error;    /* 0 when it runs, or when there is no error to see */
    int oldest_driver; /* that runs the code which fits this GPU, as a CUDA version */
    /* Counts of modules, which may include some without kernels. */
    size_t native, jit, unknown, missing, other_gpus;
    uint64_t jit_bytes;       /* of PTX that the driver compiles */
    const char *expected_gap; /* why this verdict does not count; NULL when it does */
} kf_result;

/* Code that is known not to load, and accepted. It has a size, as options do. */
typedef struct kf_gap {
    size_t struct_size;
    const char *files;   /* a pattern with * and ?, for the end of the path or for the soname */
    const char *kernels; /* NULL: the whole file. Otherwise modules whose kernels all hold this pattern */
    const kf_gpu *gpu;   /* NULL: every GPU */
    bool widest_modules; /* the library chooses at run time: judge the modules that reach the most GPUs */
    const char *reason;
} kf_gap;

typedef struct kf_check_options {
    size_t struct_size;
    bool strict;               /* modules for other GPUs count as missing, unless `gaps` names them */
    const char *kernel;        /* judge only modules with a kernel whose name holds this pattern */
    const kf_gap *const *gaps; /* besides the built-in ones */
    size_t gap_count;
    /* Gives a readable name that the library frees, or NULL. Used for patterns and advice. */
    char *(*demangle)(const char *name);
    bool find_stubs; /* also warn of stubs beside kernels that work. It reads every image that loads */
} kf_check_options;

/* `driver` and `options` may be NULL. Reads the few images that the verdict depends on, and remembers
 * them in `binary`. The result needs none of the arguments afterwards. */
KF_API kf_status kf_check(kf_binary *binary, const kf_gpu *gpu, const kf_driver *driver,
                          const kf_check_options *options, kf_result **result, kf_error *error);

/* Accepts NULL. */
KF_API void kf_result_free(kf_result *result);

/* Each gives NULL past the end. */
KF_API const kf_load *kf_result_load(const kf_result *result, size_t module);
KF_API const kf_advice *kf_result_advice(const kf_result *result, size_t index);
KF_API const char *kf_result_missing_kernel(const kf_result *result,
                                            size_t index); /* of `partial`; mangled */

/* "native"; "ptx-too-new". NULL for KF_REASON_NONE. */
KF_API const char *kf_verdict_name(kf_verdict verdict);
KF_API const char *kf_reason_name(kf_reason reason);

#ifdef __cplusplus
}
#endif

#endif
