#include "advice/advice.h"

#include "base/error.h"

#include <stdlib.h>

void kf_adviser_end(kf_adviser *adviser, kf_advice_kind kind) {
    if (adviser->text.size == 0 && !adviser->text.failed)
        return;
    char *text = kf_text_take(&adviser->text);
    if (!text || !KF_PUSH(adviser->result->advice, (kf_advice){kind, text})) {
        free(text);
        adviser->status = KF_FAIL_MEMORY(adviser->judgement->error);
    }
}

/* The bit that stands for the advice being written. */
static uint64_t next_bit(const kf_adviser *adviser) {
    const size_t index = adviser->result->advice.count;
    return index < 64 ? (uint64_t)1 << index : 0;
}

void kf_adviser_end_into(kf_adviser *adviser, kf_advice_kind kind, uint64_t *set) {
    *set |= adviser->text.size ? next_bit(adviser) : 0;
    kf_adviser_end(adviser, kind);
}

void kf_adviser_label_fix(kf_adviser *adviser) {
    adviser->result->labelled |= next_bit(adviser);
    kf_text_add(&adviser->text, KF_FIX_LABEL);
}

void kf_text_add_expected_gap(kf_text *text, const char *reason) {
    kf_text_add(text, "This is an expected gap, and does not count: ");
    kf_text_add_printable(text, reason);
    kf_text_add(text, ".");
}

static bool gather_unfit(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const bool other_vendor = kf_adviser_has(adviser, KF_REASON_OTHER_VENDOR);
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_module_state *state = &judgement->states[i];
        const bool unfit = kf_outcome_is_lacking(state->outcome) && state->choice.image < 0;
        adviser->unfit_modules += unfit;
        if ((unfit || other_vendor) && !kf_target_set_add_images(&adviser->unfit, kf_images_of(judgement, i),
                                                                 kf_module_at(judgement, i)->image_count))
            return false;
    }
    return true;
}

static bool openmp_is_missing(const kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (kf_module_at(judgement, i)->openmp && adviser->result->loads[i].outcome == KF_OUTCOME_MISSING)
            return true;
    return false;
}

void kf_advise_error(kf_adviser *adviser) {
    const kf_result *summary = adviser->summary;
    kf_text *text = &adviser->text;
    if (summary->reason == KF_REASON_TRIAL_FAILED)
        return;
    if (summary->cuda_error)
        kf_text_add(text, "You would see: %s (%d)", kf_cuda_error_text(summary->cuda_error),
                    summary->cuda_error);
    else if (openmp_is_missing(adviser))
        kf_text_add(
            text, "You would see no error: an OpenMP program with no fitting image silently runs on the CPU. "
                  "OMP_TARGET_OFFLOAD=MANDATORY turns that into an error.");
    else if (summary->missing && adviser->judgement->gpu.target.kind == KF_CODE_AMD)
        kf_text_add(text, "You would see: hipErrorInvalidDeviceFunction, or hipErrorNoBinaryForGpu");
    kf_adviser_end(adviser, KF_ADVICE_ERROR);
}

/* The file must be replaced whatever else is wrong with it, so nothing else is said. */
static void advise_on_processor(kf_adviser *adviser) {
    const char *needed = kf_host_processor_name(adviser->judgement->processor);
    kf_text_add(&adviser->text, "It is built for %s processors, and this machine has an %s one.",
                kf_host_processor_name(adviser->judgement->contents->processor), needed);
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
    kf_adviser_label_fix(adviser);
    kf_text_add(&adviser->text, "install its build for %s.", needed);
    kf_adviser_end(adviser, KF_ADVICE_FIX);
}

static void advise(kf_adviser *adviser) {
    if (adviser->summary->reason == KF_REASON_WRONG_PROCESSOR && !adviser->summary->expected_gap) {
        advise_on_processor(adviser);
        return;
    }
    if (kf_advise_slimmed(adviser))
        return;
    kf_advise_causes(adviser);
    if (adviser->judgement->trial)
        kf_advise_trial_causes(adviser);
    /* An expected gap needs no fix. */
    if (adviser->summary->expected_gap) {
        kf_text_add_expected_gap(&adviser->text, adviser->summary->expected_gap);
        kf_adviser_end(adviser, KF_ADVICE_NOTE);
    } else {
        kf_advise_error(adviser);
        kf_advise_fixes(adviser);
        kf_advise_stub_warning(adviser);
        kf_advise_notes(adviser);
    }
    if (adviser->judgement->trial)
        kf_advise_trial_note(adviser);
}

kf_status kf_advise(const kf_judgement *judgement, kf_full_result *result) {
    kf_adviser adviser = {.judgement = judgement, .result = result, .summary = &result->summary};
    if (gather_unfit(&adviser))
        advise(&adviser);
    else
        adviser.status = KF_FAIL_MEMORY(judgement->error);
    free(adviser.unfit.items);
    return adviser.status;
}
