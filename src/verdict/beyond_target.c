#include "verdict/steps.h"

/* It learned the newer ABI of cubins in one of its patch releases, which a library's name does not tell. */
enum { LLVM_OF_NEW_ABI = 21 };

static void object(kf_choice *choice, kf_verdict verdict, kf_reason reason) {
    choice->verdict = verdict;
    choice->reasons = KF_BIT(reason);
}

kf_status kf_look_beyond_target(kf_judgement *judgement, size_t module) {
    kf_choice *choice = &judgement->states[module].choice;
    if (choice->reasons || judgement->gpu.target.kind != KF_CODE_SASS)
        return KF_OK;
    const kf_binary_info *info = &judgement->contents->info;
    const kf_module *about = kf_module_at(judgement, module);
    if (about->openmp && info->openmp_runtime &&
        kf_images_of(judgement, module)[choice->image].oldest_toolkit >= KF_FIRST_NEW_ABI_TOOLKIT) {
        if (info->openmp_runtime < LLVM_OF_NEW_ABI)
            object(choice, KF_VERDICT_FAILS, KF_REASON_OPENMP_TOO_OLD);
        else if (info->openmp_runtime == LLVM_OF_NEW_ABI)
            object(choice, KF_VERDICT_UNKNOWN, KF_REASON_OPENMP_UNKNOWN);
    }
    /* In a host file, such code is an input of a link. */
    if (info->format != KF_FORMAT_CUBIN && info->format != KF_FORMAT_PTX && info->format != KF_FORMAT_FATBIN)
        return KF_OK;
    const kf_image_summary *summary;
    KF_TRY(judgement->oracle.summary(judgement->oracle.context, about->first_image + (size_t)choice->image,
                                     &summary, judgement->error));
    if (summary->needs_link)
        object(choice, KF_VERDICT_UNKNOWN, KF_REASON_NEEDS_LINK);
    return KF_OK;
}
