/* What one framework needs, where a row of data/frameworks.toml cannot say it. Each hook is in a file that is
 * named after its framework, and the general checks reach it only through the table in hooks.c. */
#ifndef KF_DOCTOR_HOOKS_H
#define KF_DOCTOR_HOOKS_H

#include "doctor/examination.h"

typedef void kf_check_hook(kf_examination *exam, kf_examined *examined);
typedef void kf_compiler_hook(kf_examination *exam, kf_examined *examined, const kf_setup *setup);
typedef kf_cure kf_cure_hook(kf_examination *exam, const kf_examined *examined);
typedef bool kf_question_hook(const kf_examination *exam, const kf_package *package);

/* Each may be NULL. */
typedef struct kf_hooks {
    kf_question_hook
        *states_a_gpu; /* it says so itself, which counts even where its libraries are not listed */
    kf_check_hook *check_versions;    /* of its parts, or of what it chooses its build by */
    kf_compiler_hook *check_compiler; /* the one that it runs as a program */
    kf_check_hook *check_tools;       /* what else it compiles with, whichever of NVIDIA's GPUs it is for */
    kf_cure_hook *other_build;        /* for one that conda did not install */
    /* These are called for each package that links with it. */
    kf_check_hook *check_extension;
    kf_cure_hook *match_extension;   /* it was built for another release */
    kf_cure_hook *rebuild_extension; /* it lacks code for the GPU */
} kf_hooks;

/* Never NULL, even for no package. */
const kf_hooks *kf_hooks_of(const kf_package *package);

/* A build that suits the GPU, by the package's hook or else by the general rules. It may be empty. */
kf_cure kf_cure_by_other_build(kf_examination *exam, const kf_examined *examined);

/* The hooks. */
kf_question_hook kf_torch_states_a_gpu;
kf_cure_hook kf_other_torch, kf_match_torch_extension, kf_rebuild_torch_extension, kf_rebuild_llama_cpp,
    kf_rebuild_ggml, kf_other_ollama;
kf_check_hook kf_check_torch_extension, kf_check_headers_of_cupy, kf_check_tools_of_triton,
    kf_check_libdevice_of_xla, kf_check_nvcc_of_torch, kf_check_jax, kf_check_bitsandbytes;
kf_compiler_hook kf_check_ptxas_of_triton, kf_check_ptxas_of_xla;

/* What the hooks of PyTorch's extensions share. */
kf_cure kf_cure_by_other_release(kf_examination *exam, const kf_package *extension, const kf_package *torch);

#endif
