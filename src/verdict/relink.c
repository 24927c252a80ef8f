#include "verdict/steps.h"

#include "base/pattern.h"
#include "verdict/kernels.h"

static const kf_reasons no_fit = KF_BIT(KF_REASON_NO_IMAGE) | KF_BIT(KF_REASON_JIT_FORCED);

static bool is_input(const kf_judgement *judgement, size_t module) {
    return kf_module_at(judgement, module)->role == KF_ROLE_LINK_INPUT;
}

static kf_reasons reasons_in_link(kf_reasons reasons) {
    return reasons & no_fit ? (reasons & ~KF_BIT(KF_REASON_NO_IMAGE)) | KF_BIT(KF_REASON_CANNOT_RELINK)
                            : reasons;
}

/* The driver links all inputs again, so the worst of them decides. It does so with the JIT turned off too,
 * if they all have machine code. A file does not show which input went into which link. */
static kf_choice link_again(const kf_judgement *judgement) {
    kf_choice link = {KF_VERDICT_JIT, -1, 0, KF_REASON_NONE};
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        if (!is_input(judgement, i))
            continue;
        const kf_choice input = judgement->states[i].choice;
        link.verdict = KF_MAX(link.verdict, input.verdict);
        link.reasons |= reasons_in_link(input.reasons);
    }
    return link;
}

/* nvcc adds libcudadevrt to a link that calls it, and its kernels are not the program's. */
static bool is_device_runtime(const kf_image_summary *summary) {
    KF_FOR_EACH_KERNEL (name, summary)
        if (!kf_pattern_occurs("mem???_3d_device", name))
            return false;
    return summary->kernel_count > 0;
}

/* The driver leaves out the inputs in which nothing fits. These are the others. */
typedef struct remnant {
    bool has_kernels;
    bool needs_link; /* one of them uses a symbol of another input, which is taken to be a lost one */
} remnant;

static kf_status find_remnant(const kf_judgement *judgement, remnant *left) {
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        if (!is_input(judgement, i) || judgement->states[i].choice.reasons)
            continue;
        const kf_image_summary *summary;
        KF_TRY(kf_module_kernels(judgement, i, &summary));
        if (is_device_runtime(summary))
            continue;
        left->has_kernels |= summary->kernel_count > 0;
        left->needs_link |= summary->needs_link || summary->legibility != KF_LEGIBLE;
    }
    return KF_OK;
}

/* Whether all inputs go to the driver, so that none belongs to a link that needs no repeating. */
static bool all_links_are_repeated(const kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_role role = kf_module_at(judgement, i)->role;
        if (role == KF_ROLE_MAYBE_LINKED ||
            (role == KF_ROLE_DEVICE_LINKED && !judgement->states[i].choice.reasons))
            return false;
    }
    return true;
}

/* The inputs stand in for the link, so that the missing kernels can be named. */
static void judge_by_inputs(kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        if (kf_module_at(judgement, i)->role == KF_ROLE_DEVICE_LINKED) {
            state->fate = KF_OUTCOME_IGNORED;
        } else if (is_input(judgement, i)) {
            state->choice.reasons = reasons_in_link(state->choice.reasons);
            state->fate = state->choice.reasons ? KF_OUTCOME_MISSING : KF_OUTCOME_JIT;
            state->relinked = true;
        }
    }
}

kf_status kf_relink(kf_judgement *judgement) {
    if (!judgement->has_link_inputs)
        return KF_OK;
    kf_choice link = link_again(judgement);
    remnant left = {0};
    if ((link.reasons & ~no_fit) == KF_BIT(KF_REASON_CANNOT_RELINK) && all_links_are_repeated(judgement))
        KF_TRY(find_remnant(judgement, &left));
    if (left.needs_link) {
        link.reasons |= KF_BIT(KF_REASON_LINK_INCOMPLETE);
    } else if (left.has_kernels) {
        judge_by_inputs(judgement);
        return KF_OK;
    }
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        const kf_role role = kf_module_at(judgement, i)->role;
        if (state->choice.verdict != KF_VERDICT_FAILS || state->choice.image >= 0 ||
            state->fate == KF_OUTCOME_IGNORED)
            continue;
        if (role == KF_ROLE_DEVICE_LINKED) {
            state->choice = link;
            state->relinked = true;
        } else if (role == KF_ROLE_MAYBE_LINKED && link.verdict != KF_VERDICT_FAILS) {
            state->choice =
                (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_LINK_UNKNOWN), KF_REASON_NONE};
        }
        state->fate = kf_fate_of(state->choice);
    }
    return KF_OK;
}
