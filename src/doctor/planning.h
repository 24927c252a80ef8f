/* The one plan that comes of an environment's findings. */
#ifndef KF_DOCTOR_PLANNING_H
#define KF_DOCTOR_PLANNING_H

#include "doctor/examination.h"

/* Adds the plan for the findings from `first` to before `end`, which are those of this environment. */
void kf_add_plan(kf_examination *exam, size_t first, size_t end);

#endif
