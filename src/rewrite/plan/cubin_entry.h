#ifndef KF_REWRITE_PLAN_CUBIN_ENTRY_H
#define KF_REWRITE_PLAN_CUBIN_ENTRY_H

#include "rewrite/plan/plan.h"

/* Adds a cubin to a module, as fatbinary would write it. `model` is the header of the entry that it was made
 * from. */
kf_status kf_add_cubin_entry(kf_plan *plan, size_t module, const kf_view *cubin, kf_target target,
                             kf_range model, kf_error *error);

#endif
