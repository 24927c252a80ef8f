#ifndef KF_REWRITE_PLAN_SLIM_SELECTION_H
#define KF_REWRITE_PLAN_SLIM_SELECTION_H

#include "rewrite/plan/loaders.h"

/* Marks as dropped each image that none of the loaders needs, whatever its module's freedom. */
kf_status kf_drop_unused_images(kf_plan *plan, const kf_loaders *loaders, kf_error *error);

#endif
