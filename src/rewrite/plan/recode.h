/* Compressing images. */
#ifndef KF_REWRITE_PLAN_RECODE_H
#define KF_REWRITE_PLAN_RECODE_H

#include "rewrite/plan/plan.h"

/* Stores `bytes` in the scratch file, with zstd or LZ4; or as they are, when that is no larger. A bundle has
 * no such choice, and passes `always`. */
kf_status kf_compress(kf_compression compression, bool always, const void *bytes, size_t size,
                      kf_scratch *scratch, kf_payload *payload, kf_error *error);

/* An image of the plan's binary in another compression. */
kf_status kf_recode(const kf_plan *plan, size_t image, kf_compression compression, kf_payload *payload,
                    kf_error *error);

#endif
