/* A verdict of `check`, in the terms of a finding. */
#ifndef KF_DOCTOR_VERDICT_WORDS_H
#define KF_DOCTOR_VERDICT_WORDS_H

#include "doctor/diagnosis.h"

/* The advice that offers `kernfit repair`; NULL when there is none. */
const char *kf_offer_of_repair(kf_pool *pool, const kf_result *result);

/* All other advice of one kind, as one paragraph. */
const char *kf_advice_as_text(kf_pool *pool, const kf_result *result, kf_advice_kind kind);

/* KF_FINDING_MACHINE when a variable or a missing part of the driver is the cause. */
kf_finding_kind kf_kind_of_failure(const kf_result *result);

#endif
