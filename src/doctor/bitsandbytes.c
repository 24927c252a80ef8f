/* bitsandbytes ships a library for each version of CUDA, and opens the one that is named after PyTorch's. */
#include "doctor/hooks.h"

#include "packages/version.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

/* Of the builds for the same major version as `wanted`, which is 128 for 12.8, the nearest; 0 if there is
 * none. -1 when the package has no build for CUDA at all. */
static int nearest_build(const kf_package *package, int wanted) {
    int nearest = -1;
    for (size_t i = 0; i < package->assets.count; i++) {
        const char *name = kf_file_name(package->assets.items[i]->path);
        int each;
        if (!kf_skip_word(&name, "libbitsandbytes_cuda") || !kf_skip_number(&name, &each))
            continue;
        nearest = KF_MAX(nearest, 0);
        if (each / 10 == wanted / 10 && abs(each - wanted) < abs(nearest - wanted))
            nearest = each;
    }
    return nearest;
}

/* Later releases fall back on another build for the same major version. */
static bool falls_back(const kf_examination *exam, const kf_package *package) {
    return strstr(kf_peek(exam, package->site, "bitsandbytes/cextension.py"), "_find_cuda_libs");
}

void kf_check_bitsandbytes(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const kf_package *torch = kf_package_named(&exam->inventory, "torch");
    const char *cuda = torch && !package->conda_name ? kf_version_stated_by_torch(exam, torch, "cuda") : NULL;
    if (!cuda)
        return;
    const char *setting = kf_setting(exam, "BNB_CUDA_VERSION");
    int chosen;
    const bool is_chosen = setting && kf_skip_number(&setting, &chosen);
    const int wanted =
        is_chosen ? chosen : (int)(kf_version_part(cuda, 0) % 100 * 10 + kf_version_part(cuda, 1) % 10);
    const int nearest = nearest_build(package, wanted);
    if (nearest < 0 || nearest == wanted || (nearest && !is_chosen && falls_back(exam, package)))
        return;
    const kf_cure cure =
        is_chosen ? (kf_cure){"Let it choose by PyTorch's CUDA.",
                              kf_step_for(pool, KF_STEP_UNSET, "BNB_CUDA_VERSION")}
        : nearest ? (kf_cure){"Make it use its nearest build, or install a newer release.",
                              kf_step_to_set(pool, "BNB_CUDA_VERSION", kf_compose(pool, "%d", nearest))}
                  : kf_cure_by_other_release(exam, package, torch);
    kf_add_finding(
        exam, examined,
        (kf_finding){KF_FINDING_VERSION_CONFLICT, true,
                     kf_compose(pool, "It has no build for CUDA %d.%d, which %s.", wanted / 10, wanted % 10,
                                is_chosen ? "BNB_CUDA_VERSION asks for"
                                          : kf_compose(pool, "%s uses", kf_label_of(pool, torch))),
                     .cure = cure});
}
