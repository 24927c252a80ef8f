/* What a trial load showed. */
#include "advice/advice.h"

void kf_text_add_trial(kf_text *text, kf_trial_counts counts) {
    kf_text_add(text, "Trial: the driver loaded %zu of ", counts.loaded);
    kf_text_add_count(text, counts.loaded + counts.refused + counts.not_tried, "module");
    if (counts.refused)
        kf_text_add(text, " and refused %zu", counts.refused);
    if (counts.not_tried)
        kf_text_add(text, "; %zu not tried", counts.not_tried);
    kf_text_add(text, ".");
}

void kf_advise_trial_causes(kf_adviser *adviser) {
    const kf_trial *trial = adviser->judgement->trial;
    kf_text *text = &adviser->text;
    size_t count = 0;
    size_t first = 0;
    for (size_t i = 0; i < kf_module_count(adviser->judgement); i++) {
        const kf_load *load = &adviser->result->loads[i];
        if (load->outcome == KF_OUTCOME_MISSING && load->reason == KF_REASON_TRIAL_FAILED && count++ == 0)
            first = i;
    }
    if (count) {
        kf_text_add(text, "The driver refused ");
        kf_text_add_count(text, count, "module");
        kf_text_add(
            text,
            " whose targets fit this GPU: module %zu with error %d%s. The code is damaged, or needs a "
            "symbol that it lacks.",
            first, trial->cuda_errors[first], count > 1 ? ", and others" : "");
    } else if (trial->failure[0]) {
        kf_text_add(text, "The trial did not finish. ");
        kf_text_add_printable(text, trial->failure);
    }
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

void kf_advise_trial_note(kf_adviser *adviser) {
    const kf_trial *trial = adviser->judgement->trial;
    if (trial->failure[0])
        return;
    size_t unforeseen = 0;
    for (size_t i = 0; i < trial->module_count; i++)
        unforeseen += trial->cuda_errors[i] == 0 && kf_outcome_is_lacking(adviser->result->loads[i].outcome);
    kf_trial_counts counts = {0};
    kf_trial_add_counts(trial, &counts);
    kf_text_add_trial(&adviser->text, counts);
    if (unforeseen)
        kf_text_add(&adviser->text,
                    " It loaded %zu that the verdict does not count on. The verdict stands: a trial starts "
                    "no runtime, and may draw on the JIT's cache.",
                    unforeseen);
    kf_adviser_end(adviser, KF_ADVICE_NOTE);
}
