#ifndef KF_REWRITE_PLAN_UNUSED_OBJECTS_H
#define KF_REWRITE_PLAN_UNUSED_OBJECTS_H

#include "rewrite/rewriter.h"

/* Judges a static library as a whole, as `check` does, and sets `is_for_other_gpus` of each object that it
 * runs without. */
kf_status kf_find_unused_objects(const kf_rewriting *library, kf_rewriting *const *objects, size_t count,
                                 kf_error *error);

#endif
