/* A verdict of `check`, in the terms of a finding. */
#ifndef KF_DOCTOR_VERDICT_WORDS_H
#define KF_DOCTOR_VERDICT_WORDS_H

#include "doctor/diagnosis.h"

/* The advice of one kind as one paragraph, without the offer of `kernfit repair`. */
const char *kf_advice_as_text(kf_pool *pool, const kf_result *result, kf_advice_kind kind);

/* KF_FINDING_MACHINE when a variable or a missing part of the driver is the cause. */
kf_finding_kind kf_kind_of_failure(const kf_result *result);

#endif
