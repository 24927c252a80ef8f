/* `doctor --try`: a short trial of each package, under the watch of `kernfit run`. The rows are in
 * data/trials.toml. */
#ifndef KF_DOCTOR_TRY_H
#define KF_DOCTOR_TRY_H

#include "doctor/examination.h"

enum { KF_TRIAL_SECONDS = 120 };

typedef struct kf_trials {
    unsigned seconds;           /* for each */
    void (*before_start)(void); /* as for kf_watch */
} kf_trials;

/* A request's `after_checks`, whose context is a kf_trials. */
void kf_try_packages(void *trials, kf_examination *exam);

#endif
