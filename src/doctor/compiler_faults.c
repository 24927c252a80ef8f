#include "doctor/compiler_faults.h"

#include "advice/flags.h"

enum { FIRST_CUDA_13 = 13000 };

kf_span kf_suitable_compilers(const kf_setup *setup) {
    return kf_toolkits_for_target(setup->gpu.target, &setup->driver);
}

bool kf_is_among_compilers(kf_span span, int version) {
    return version >= span.oldest && (!span.newest || version / 1000 <= span.newest / 1000);
}

bool kf_is_unsuited(const kf_compiler *it) {
    return it->version && it->setup->gpu.target.kind == KF_CODE_SASS &&
           !kf_is_among_compilers(kf_suitable_compilers(it->setup), it->version);
}

void kf_report_compiler(kf_examination *exam, kf_examined *examined, const kf_compiler *it, bool is_error,
                        kf_cure cure) {
    const kf_span for_gpu = kf_toolkits_for_gpu(it->setup->gpu.target.arch);
    char capability[KF_TARGET_NAME_SIZE];
    kf_gpu_capability(&it->setup->gpu, capability);
    const bool is_too_old = it->version < for_gpu.oldest;
    const char *why =
        is_too_old ? kf_compose(exam->pool, "cannot target %s. That takes " KF_CUDA_FORMAT, capability,
                                KF_CUDA_PARTS(for_gpu.oldest))
        : !kf_is_among_compilers(for_gpu, it->version)
            ? kf_compose(exam->pool, "no longer targets %s", capability)
            : kf_compose(exam->pool, "writes code that a driver for CUDA " KF_CUDA_FORMAT " cannot load",
                         KF_CUDA_PARTS(it->setup->driver.cuda));
    kf_add_finding(exam, examined,
                   (kf_finding){is_too_old ? KF_FINDING_COMPILER_TOO_OLD : KF_FINDING_COMPILER_TOO_NEW,
                                is_error,
                                kf_compose(exam->pool, "%s is from CUDA " KF_CUDA_FORMAT ", which %s.",
                                           it->name, KF_CUDA_PARTS(it->version), why),
                                .cure = cure});
}

const char *kf_ptxas_wheel(kf_pool *pool, kf_span span, const char **folder) {
    const bool needs_13 = span.oldest >= FIRST_CUDA_13;
    if (kf_span_is_empty(span) || (span.newest && span.newest < 12000))
        return NULL;
    *folder = needs_13 ? "nvidia/cu13" : "nvidia/cuda_nvcc";
    return kf_compose(pool, "nvidia-cuda-nvcc%s>=" KF_CUDA_FORMAT, needs_13 ? "" : "-cu12",
                      KF_CUDA_PARTS(KF_MAX(span.oldest, 12000)));
}
