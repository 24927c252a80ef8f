/* A verdict of `check`, in the terms of a finding. */
#ifndef KF_DOCTOR_FAILURES_H
#define KF_DOCTOR_FAILURES_H

#include "doctor/diagnosis.h"
#include "support/map.h"

/* Whether the driver is too old or too new for the GPU. If so, fills `finding`. */
bool kf_driver_misses_gpu(kf_pool *pool, const kf_setup *setup, kf_finding *finding);

/* KF_FINDING_MACHINE when a variable or a missing part of the driver is the cause. */
kf_finding_kind kf_kind_of_failure(const kf_result *result);

/* Its causes as one paragraph. */
const char *kf_cause_of_failure(kf_pool *pool, const kf_result *result);

/* What helps whatever package the file belongs to. The offer of `kernfit repair` is not part of it. */
kf_cure kf_general_cure(kf_pool *pool, const kf_result *result);

/* Sets beside a package's own cure what else would help: a newer driver, or a setting of ROCm. An empty cure
 * becomes the general one. */
kf_cure kf_widen_cure(kf_pool *pool, const kf_result *result, const kf_setup *setup, kf_cure cure,
                      bool is_built_here);

/* The files of a package that one command of `kernfit repair` would cure. */
typedef struct kf_repair_offer {
    kf_words paths;
    kf_map seen;
    bool leaves_a_failure; /* in a file that the package needs */
} kf_repair_offer;

/* Adds the file if its result offers a repair. */
void kf_repair_offer_add(kf_pool *pool, kf_repair_offer *offer, const char *path, const kf_result *result);

/* The paths are those of `tree`. Empty when the repair would not cure the package. */
kf_cure kf_cure_by_repair(kf_pool *pool, const kf_tree *tree, const kf_repair_offer *offer,
                          const kf_setup *setup);

#endif
