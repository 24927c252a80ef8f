#include "verdict/trial.h"

#include <stdlib.h>

kf_trial *kf_trial_new(size_t module_count) {
    kf_trial *trial = calloc(1, sizeof *trial + module_count * sizeof *trial->cuda_errors);
    while (trial && trial->module_count < module_count)
        trial->cuda_errors[trial->module_count++] = KF_NOT_TRIED;
    return trial;
}

void kf_trial_add_counts(const kf_trial *trial, kf_trial_counts *counts) {
    for (size_t i = 0; i < trial->module_count; i++) {
        counts->loaded += trial->cuda_errors[i] == 0;
        counts->refused += trial->cuda_errors[i] > 0;
        counts->not_tried += trial->cuda_errors[i] == KF_NOT_TRIED;
    }
}
