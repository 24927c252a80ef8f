/* Puts the packages that a text lists before doctor, as a lock file's are. */
#ifndef KF_EXPLAIN_CONSULTATION_H
#define KF_EXPLAIN_CONSULTATION_H

#include "doctor/diagnosis.h"
#include "explain/reported.h"
#include "packages/environment.h"

/* Where those packages are, for doctor. */
kf_location kf_location_of_reported(kf_pool *pool, const kf_reported *report);

/* Doctor's findings that the text is enough for, with their cures, and the plan that joins them. */
kf_finding_list kf_consult_doctor(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_plans *plans);

/* Installs the release of an extension that goes with the text's PyTorch. NULL when that is not known. */
const kf_step *kf_step_to_match_torch(kf_pool *pool, const kf_reported *report, const char *name);

/* Adds to a cure from elsewhere what must move with it, as doctor's plan does. */
kf_cure kf_complete_reported_cure(kf_pool *pool, const kf_reported *report, const kf_location *location,
                                  kf_cure cure);

#endif
