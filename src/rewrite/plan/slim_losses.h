#ifndef KF_REWRITE_PLAN_SLIM_LOSSES_H
#define KF_REWRITE_PLAN_SLIM_LOSSES_H

#include "rewrite/plan/plan.h"
#include "survey/setups.h"

/* Fills the plan's record with the named GPUs. With `every_type`, it also gets each of those that loses code,
 * which may take reading a few images. */
kf_status kf_fill_slim_record(kf_plan *plan, const kf_setups *named, const kf_setups *every_type,
                              kf_error *error);

#endif
