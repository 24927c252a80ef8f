/* How the well-known frameworks load their GPU code, where their files do not show it. */
#ifndef KF_PACKAGES_FRAMEWORKS_H
#define KF_PACKAGES_FRAMEWORKS_H

#include "support/names.h"

typedef enum kf_family {
    KF_FAMILY_OTHER,
    KF_FAMILY_TORCH,
    KF_FAMILY_TORCH_COMPANION, /* released with each PyTorch, for the same CUDA */
    KF_FAMILY_JAX,
    KF_FAMILY_TENSORFLOW,
    KF_FAMILY_CUPY,
    KF_FAMILY_ONNX_RUNTIME,
    KF_FAMILY_LLAMA_CPP,
    KF_FAMILY_TRITON,
} kf_family;

/* Each list has patterns or words with spaces between them, and may be NULL. */
typedef struct kf_framework {
    kf_family family;
    bool prefers_wheels;      /* it looks in NVIDIA's wheels before it asks the loader */
    const char *names;        /* of its distributions, normalised */
    const char *parts;        /* other distributions that hold its code */
    const char *entries;      /* the files that using the GPU loads, in order */
    const char *opens;        /* stems of the CUDA libraries that it cannot do without, and opens by name */
    const char *may_open;     /* those that only some of its functions open */
    const char *preload_call; /* what a program must call before it finds those wheels; may be NULL */
    const char *gpu_twin; /* the distribution to install instead of a CPU-only one, where one name will do */
} kf_framework;

/* NULL for any other distribution. */
const kf_framework *kf_framework_named(const char *name);

/* Whether the distribution `name` extends `host`, as jax_cuda13_plugin does jax. */
bool kf_is_part_of(const char *name, const char *host);

#endif
