/* Which targets fit a GPU, whatever the age of the driver. */
#ifndef KF_VERDICT_FIT_H
#define KF_VERDICT_FIT_H

#include <kernfit/verdict.h>

typedef struct kf_fit {
    int rank;        /* 0: it does not fit. Otherwise higher is better, and machine code beats the rest */
    kf_reason doubt; /* not NONE: it fits only if something that is not known holds */
} kf_fit;

/* `driver_cuda` is 0 when no driver is given. Only Jetson Orin depends on it. */
kf_fit kf_target_fit(kf_target target, kf_target gpu, int driver_cuda);

static inline bool kf_target_fits(kf_target target, kf_target gpu, int driver_cuda) {
    const kf_fit fit = kf_target_fit(target, gpu, driver_cuda);
    return fit.rank && !fit.doubt;
}

static inline bool kf_is_machine_code(kf_target target) {
    return target.kind == KF_CODE_SASS || target.kind == KF_CODE_AMD;
}

/* A capability under its current name: CUDA 13 renamed 10.1 to 11.0. */
static inline int kf_current_capability(int capability) {
    return capability == 101 ? 110 : capability;
}

static inline bool kf_is_specialised(kf_target target) {
    return target.suffix == KF_SUFFIX_EXACT || target.suffix == KF_SUFFIX_FAMILY;
}

static inline bool kf_has_same_major(kf_target a, kf_target b) {
    return kf_current_capability(a.arch) / 10 == kf_current_capability(b.arch) / 10;
}

static inline bool kf_verdict_runs(kf_verdict verdict) {
    return verdict == KF_VERDICT_NATIVE || verdict == KF_VERDICT_JIT;
}

bool kf_is_jetson(int capability);

/* A set of types of NVIDIA GPU, with one bit for each row of kf_architectures. */
typedef uint64_t kf_reach;

kf_reach kf_gpus_that_load(kf_target target);

/* The GPUs on which a target is machine code that runs. */
static inline kf_reach kf_reach_of(kf_target target) {
    return target.kind == KF_CODE_SASS ? kf_gpus_that_load(target) : 0;
}

#endif
