/* A plan is judged before it is printed, as a list of requirements would be. */
#ifndef KF_DOCTOR_REHEARSAL_H
#define KF_DOCTOR_REHEARSAL_H

#include "doctor/examination.h"

typedef kf_status kf_diagnoser(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                               kf_error *error);

/* For the last plan, whose findings are from `first` to before `end`. If what it installs would fail on these
 * GPUs too, its cures lose their commands, and say why. */
void kf_rehearse_plan(kf_examination *exam, size_t first, size_t end, kf_diagnoser *diagnose);

#endif
