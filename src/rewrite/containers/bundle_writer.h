#ifndef KF_REWRITE_CONTAINERS_BUNDLE_WRITER_H
#define KF_REWRITE_CONTAINERS_BUNDLE_WRITER_H

#include "rewrite/plan/plan.h"

/* HIP's runtime maps bundles and code objects by the page. */
enum { KF_BUNDLE_ALIGNMENT = 4096 };

/* The size of the bundle at `offset`; 0 when none starts there, as in an object with a section for each
 * target. */
kf_status kf_bundle_measure(kf_range file, uint64_t offset, uint64_t *size, kf_error *error);

/* Fills the module's `content`. A compressed bundle stays compressed. */
kf_status kf_bundle_rebuild(kf_plan *plan, size_t module, kf_error *error);

#endif
