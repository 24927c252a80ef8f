/* What is wrong with a machine, whatever is installed on it. Each fills `finding` when it gives true. */
#ifndef KF_DOCTOR_MACHINE_FAULTS_H
#define KF_DOCTOR_MACHINE_FAULTS_H

#include "doctor/diagnosis.h"

/* What the probe found. It is an error unless a GPU is usable in spite of it. */
bool kf_machine_has_fault(kf_pool *pool, const kf_machine *machine, kf_finding *finding);

/* Whether /dev/shm is too small for NCCL. `system_root` holds /proc, and is empty for the real one. */
bool kf_lacks_shared_memory(kf_pool *pool, const char *system_root, kf_finding *finding);

#endif
