/* A diagnosis is about one vendor's GPUs, although a machine may have both. */
#ifndef KF_DOCTOR_VENDORS_H
#define KF_DOCTOR_VENDORS_H

#include "doctor/diagnosis.h"
#include "target/target.h"

kf_setups kf_setups_of_vendor(kf_pool *pool, const kf_setups *setups, kf_vendor vendor);

/* The vendor that more of the files have code for; NVIDIA if there is no difference. */
kf_vendor kf_main_vendor(const kf_survey *survey);

#endif
