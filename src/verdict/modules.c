#include "verdict/steps.h"

#include "base/error.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/excuses.h"
#include "verdict/kernels.h"

enum { LAST_OLD_ABI_TOOLKIT = 12090 };

bool kf_module_is_for_vendor(const kf_judgement *judgement, size_t module) {
    const kf_vendor vendor = kf_target_vendor(judgement->gpu.target);
    const kf_module *about = kf_module_at(judgement, module);
    if (about->format == KF_FORMAT_FATBIN || about->format == KF_FORMAT_INTERMEDIATE)
        return vendor == KF_VENDOR_NVIDIA;
    if (about->format == KF_FORMAT_AMDGPU || about->format == KF_FORMAT_KPACK)
        return vendor == KF_VENDOR_AMD;
    const kf_image *images = kf_images_of(judgement, module);
    for (size_t i = 0; i < about->image_count; i++) {
        const kf_vendor own = kf_target_vendor(images[i].target);
        if (own == vendor ||
            (own == KF_VENDOR_UNKNOWN && (about->format != KF_FORMAT_BUNDLE || vendor == KF_VENDOR_AMD)))
            return true;
    }
    return false;
}

/* A compressed cubin's header gives only bounds on its toolkit. The exact one must be read when the driver
 * lies between those bounds, and the CUDA runtime's version does not settle the question. */
static bool toolkit_is_in_doubt(const kf_judgement *judgement, const kf_image *image) {
    const kf_driver *driver = &judgement->driver;
    const int newest =
        image->oldest_toolkit >= KF_FIRST_NEW_ABI_TOOLKIT ? kf_newest_release()->cuda : LAST_OLD_ABI_TOOLKIT;
    const int built_with = judgement->contents->info.toolkit;
    if (image->toolkit || image->opaque || !kf_driver_runs_toolkit(driver, judgement->runtime))
        return false;
    return !kf_driver_runs_toolkit(driver, built_with) ||
           (!judgement->runtime && !kf_driver_runs_toolkit(driver, newest));
}

static bool awaits_lto(const kf_judgement *judgement, size_t module) {
    const kf_module *about = kf_module_at(judgement, module);
    const kf_image *images = kf_images_of(judgement, module);
    for (size_t i = 0;
         !judgement->has_link_inputs && about->role == KF_ROLE_LINK_INPUT && i < about->image_count; i++)
        if (images[i].target.kind == KF_CODE_LTO && images[i].target.arch <= judgement->gpu.target.arch)
            return true;
    return false;
}

static kf_status choose(kf_judgement *judgement, size_t module) {
    kf_choice *choice = &judgement->states[module].choice;
    const kf_image *images = kf_images_of(judgement, module);
    *choice = kf_choose(kf_module_at(judgement, module), images, judgement->gpu.target, &judgement->driver);
    KF_TRY(kf_look_beyond_target(judgement, module));
    if (choice->reasons == KF_BIT(KF_REASON_NO_IMAGE) && awaits_lto(judgement, module))
        *choice = (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_NEEDS_LINK), KF_REASON_NONE};
    if (choice->verdict != KF_VERDICT_NATIVE || !toolkit_is_in_doubt(judgement, &images[choice->image]))
        return KF_OK;
    const kf_image_summary *summary;
    KF_TRY(kf_module_kernels(judgement, module, &summary));
    if (!kf_driver_runs_toolkit(&judgement->driver, summary->toolkit)) {
        choice->verdict = KF_VERDICT_FAILS;
        choice->reasons = KF_BIT(KF_REASON_CODE_TOO_NEW);
    }
    return KF_OK;
}

static kf_status any_input_matches(const kf_judgement *judgement, bool *found) {
    *found = false;
    for (size_t i = 0; i < kf_module_count(judgement) && !*found; i++) {
        const kf_image_summary *summary;
        if (kf_module_at(judgement, i)->role != KF_ROLE_LINK_INPUT)
            continue;
        KF_TRY(kf_module_kernels(judgement, i, &summary));
        *found = kf_count_matching(judgement, judgement->options.kernel, summary) > 0;
    }
    return KF_OK;
}

static kf_status keep_asked_about(kf_judgement *judgement, size_t module) {
    kf_module_state *state = &judgement->states[module];
    const kf_module *about = kf_module_at(judgement, module);
    const kf_image_summary *summary;
    KF_TRY(kf_module_kernels(judgement, module, &summary));
    bool holds = kf_count_matching(judgement, judgement->options.kernel, summary) > 0;
    if (state->relinked && about->image_count == 0) {
        KF_TRY(any_input_matches(judgement, &holds));
    } else if (summary->legibility != KF_LEGIBLE && about->role != KF_ROLE_UNREGISTERED) {
        state->choice =
            (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_KERNELS_UNKNOWN), KF_REASON_NONE};
        state->fate = KF_OUTCOME_UNKNOWN;
        holds = true;
    }
    if (!holds)
        state->fate = KF_OUTCOME_IGNORED;
    return KF_OK;
}

bool kf_has_role(const kf_judgement *judgement, kf_role role) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (kf_module_at(judgement, i)->role == role)
            return true;
    return false;
}

static void apply_trial(kf_judgement *judgement) {
    const kf_trial *trial = judgement->trial;
    for (size_t i = 0; trial && !trial->failure[0] && i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        if (trial->cuda_errors[i] > 0 && kf_outcome_loads(state->fate)) {
            state->choice.verdict = KF_VERDICT_FAILS;
            state->choice.reasons = KF_BIT(KF_REASON_TRIAL_FAILED);
            state->fate = KF_OUTCOME_MISSING;
        }
    }
}

kf_status kf_find_fates(kf_judgement *judgement) {
    /* With no link yet, as in an object, the inputs stand for what a link would make of them. */
    judgement->has_link_inputs =
        kf_has_role(judgement, KF_ROLE_LINK_INPUT) &&
        (kf_has_role(judgement, KF_ROLE_DEVICE_LINKED) || kf_has_role(judgement, KF_ROLE_MAYBE_LINKED));
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        state->choice.image = -1;
        const bool cannot_be_used =
            kf_module_at(judgement, i)->lacks_tile_code && judgement->gpu.target.arch < KF_FIRST_TILE_GPU;
        if (cannot_be_used || !kf_module_is_for_vendor(judgement, i))
            continue;
        KF_TRY(choose(judgement, i));
        if (!judgement->has_link_inputs || kf_module_at(judgement, i)->role != KF_ROLE_LINK_INPUT)
            state->fate = kf_fate_of(state->choice);
    }
    KF_TRY(kf_relink(judgement));
    for (size_t i = 0; judgement->options.kernel && i < kf_module_count(judgement); i++)
        if (judgement->states[i].fate != KF_OUTCOME_IGNORED)
            KF_TRY(keep_asked_about(judgement, i));
    apply_trial(judgement);
    return kf_ignore_unrelated_text_ptx(judgement);
}
