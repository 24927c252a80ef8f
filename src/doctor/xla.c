/* XLA compiles the kernels of JAX and TensorFlow. */
#include "doctor/hooks.h"

#include "doctor/compiler_faults.h"
#include "packages/compilers.h"

#include <string.h>

/* XLA looks where its flag says, then in NVIDIA's wheel, then in the toolkits. */
void kf_check_ptxas_of_xla(kf_examination *exam, kf_examined *examined, const kf_setup *setup) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const int major = kf_cuda_major_of(&exam->inventory, package);
    const char *flags = kf_setting(exam, "XLA_FLAGS");
    const char *flag = flags ? strstr(flags, "xla_gpu_cuda_data_dir=") : NULL;
    kf_words found =
        flag ? kf_tree_glob(pool, kf_tree_of(exam),
                            kf_pool_copy(pool, strchr(flag, '=') + 1, strcspn(strchr(flag, '=') + 1, " ")),
                            "bin/ptxas")
             : (kf_words){0};
    const bool is_flagged = found.count > 0;
    found = found.count ? found
                        : kf_tree_glob(pool, kf_tree_of(exam), package->site,
                                       major >= 13 ? "nvidia/cu13/bin/ptxas" : "nvidia/cuda_nvcc/bin/ptxas");
    found = found.count || !package->conda_name
                ? found
                : kf_tree_glob(pool, kf_tree_of(exam), exam->location->prefix, "bin/ptxas");
    found = found.count ? found : kf_ptxas_of_toolkits(pool, &exam->location->system);
    if (!found.count)
        return;
    const kf_compiler it = {kf_compose(pool, "The ptxas that XLA finds, %s,", found.items[0]),
                            kf_compiler_version(exam->location->system.tree, found.items[0]), setup};
    if (!kf_is_unsuited(&it))
        return;
    kf_span span = kf_suitable_compilers(setup);
    span = (kf_span){KF_MAX(span.oldest, major * 1000),
                     kf_tighter_bound(span.newest, major == 12 ? KF_LAST_CUDA_12 : 0)};
    const char *folder;
    const char *wheel = package->conda_name || is_flagged ? NULL : kf_ptxas_wheel(pool, span, &folder);
    kf_report_compiler(exam, examined, &it, true,
                       (kf_cure){is_flagged ? "Take --xla_gpu_cuda_data_dir out of XLA_FLAGS."
                                            : "Install a ptxas that suits this GPU and driver.",
                                 wheel ? kf_step_for(pool, KF_STEP_INSTALL, wheel) : NULL});
}
