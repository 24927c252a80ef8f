/* A diagnosis is about one vendor's GPUs, although a machine may have both. */
#ifndef KF_DOCTOR_VENDORS_H
#define KF_DOCTOR_VENDORS_H

#include "doctor/diagnosis.h"
#include "target/target.h"

kf_setups kf_setups_of_vendor(kf_pool *pool, const kf_setups *setups, kf_vendor vendor);

/* The vendor that more of the files have code for; NVIDIA if there is no difference. */
kf_vendor kf_main_vendor(const kf_survey *survey);

/* Puts a setting that makes AMD code load as it is beside another cure, or in its place. */
kf_cure kf_with_amd_setting(kf_pool *pool, const kf_result *result, kf_cure cure);

#endif
