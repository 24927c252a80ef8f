#include "report/survey.h"

#include "advice/result.h"

void kf_json_add_trial(json_t *entry, const kf_result *result) {
    const kf_trial *trial = kf_full_result_of(result)->trial;
    if (!trial)
        return;
    json_t *errors = json_array();
    for (size_t i = 0; i < trial->module_count; i++)
        kf_json_append(errors, trial->cuda_errors[i] < 0 ? json_null() : json_integer(trial->cuda_errors[i]));
    kf_trial_counts counts = {0};
    kf_trial_add_counts(trial, &counts);
    json_t *about = json_pack("{sI sI sI}", "loaded", (json_int_t)counts.loaded, "refused",
                              (json_int_t)counts.refused, "not_tried", (json_int_t)counts.not_tried);
    kf_json_set(about, "cuda_errors", errors);
    kf_json_set(about, "failure", kf_json_text(trial->failure[0] ? trial->failure : NULL));
    kf_json_set(entry, "trial", about);
}
