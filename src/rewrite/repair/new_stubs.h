#ifndef KF_REWRITE_REPAIR_NEW_STUBS_H
#define KF_REWRITE_REPAIR_NEW_STUBS_H

#include "base/text.h"
#include "rewrite/plan/plan.h"

/* Reads each image that was added, which shows that it is whole, and warns of its kernels that are stubs. */
kf_status kf_warn_of_new_stubs(const kf_plan *plan, const kf_plan *written, kf_text *warning,
                               kf_error *error);

#endif
