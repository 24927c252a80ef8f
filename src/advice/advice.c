#include "advice/advice.h"

#include "base/error.h"

#include <stdlib.h>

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
