/* bitsandbytes may have no build for the CUDA that PyTorch uses. */
#include "doctor/hooks.h"

#include "packages/bitsandbytes.h"

void kf_check_bitsandbytes(kf_examination *exam, kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const kf_package *torch = kf_package_named(&exam->inventory, "torch");
    const kf_bitsandbytes_choice choice = kf_choice_of_bitsandbytes(&exam->inventory, package);
    if (!choice.wanted || choice.opened)
        return;
    const kf_cure cure =
        choice.is_by_variable ? (kf_cure){"Let it choose by PyTorch's CUDA.",
                                          kf_step_for(pool, KF_STEP_UNSET, "BNB_CUDA_VERSION")}
        : choice.nearest
            ? (kf_cure){"Make it use its nearest build, or install a newer release.",
                        kf_step_to_set(pool, "BNB_CUDA_VERSION", kf_compose(pool, "%d", choice.nearest))}
            : kf_cure_by_other_release(exam, package, torch);
    kf_add_finding(exam, examined,
                   (kf_finding){KF_FINDING_VERSION_CONFLICT, true,
                                kf_compose(pool, "It has no build for CUDA %d.%d, which %s.",
                                           choice.wanted / 10, choice.wanted % 10,
                                           choice.is_by_variable
                                               ? "BNB_CUDA_VERSION asks for"
                                               : kf_compose(pool, "%s uses", kf_label_of(pool, torch))),
                                .cure = cure});
}
