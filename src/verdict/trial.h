/* What the driver did with each module in a trial load. A trial can make a verdict worse, but not better: it
 * starts no CUDA runtime, and may be helped by a JIT cache that another user lacks. */
#ifndef KF_VERDICT_TRIAL_H
#define KF_VERDICT_TRIAL_H

#include <kernfit/load.h>

typedef struct kf_trial {
    char failure[256]; /* whole sentences on why it did not finish; empty when it did */
    size_t module_count;
    int cuda_errors[]; /* as kf_try_modules gives them */
} kf_trial;

typedef struct kf_trial_counts {
    size_t loaded, refused, not_tried;
} kf_trial_counts;

/* A trial in which no module has been tried yet. NULL when memory runs out. */
kf_trial *kf_trial_new(size_t module_count);

void kf_trial_add_counts(const kf_trial *trial, kf_trial_counts *counts);

#endif
