#ifndef KF_DOCTOR_MACHINE_FAULTS_H
#define KF_DOCTOR_MACHINE_FAULTS_H

#include "doctor/diagnosis.h"

/* Whether the driver is too old or too new for the GPU. If so, fills `finding`. */
bool kf_driver_misses_gpu(kf_pool *pool, const kf_setup *setup, kf_finding *finding);

#endif
