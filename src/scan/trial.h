/* Holds a verdict against what the driver did in a trial load. */
#ifndef KF_SCAN_TRIAL_H
#define KF_SCAN_TRIAL_H

#include "survey/survey.h"
#include "verdict/result.h"

typedef struct kf_trial_counts {
    size_t loaded, refused, not_tried;
} kf_trial_counts;

/* With no module tried yet. NULL when memory runs out. */
kf_trial *kf_trial_new(size_t module_count);

kf_trial_counts kf_trial_count(const kf_trial *trial);

/* Takes `trial` over, whatever the status. It can make the verdict worse, but not better: it starts no CUDA
 * runtime, and may be helped by a JIT cache that another user lacks. `result` must have its loads. */
kf_status kf_result_add_trial(kf_result *result, kf_binary *binary, kf_trial *trial, kf_error *error);

/* NULL when there was none. */
static inline const kf_trial *kf_result_trial(const kf_result *result) {
    return ((const kf_full_result *)result)->trial;
}

/* "Trial: the driver loaded 3 of 4 modules and refused 1." */
void kf_text_add_trial(kf_text *text, kf_trial_counts counts);

/* The same as a line, for all files of one setup. Nothing without a trial. */
void kf_text_add_trials(kf_text *text, const kf_survey *survey, size_t setup);

#endif
