/* Loops that run on all cores. They may nest: an inner loop takes the cores that the outer one leaves. */
#ifndef KF_SUPPORT_WORKERS_H
#define KF_SUPPORT_WORKERS_H

#include <kernfit/status.h>

#include <stdatomic.h>

/* All zeros is the calling thread alone. */
typedef struct kf_workers {
    atomic_int idle_cores;
} kf_workers;

void kf_workers_init(kf_workers *workers);

/* Allows as many threads as on the largest machine, for jobs that mostly wait for a disk. Call it between
 * loops. */
void kf_workers_expect_waiting(kf_workers *workers);

typedef kf_status kf_job(void *context, size_t index, kf_error *error);

/* Runs `job` for each index below `count`. After a failure no more start, and the failure with the lowest
 * index is passed on, so that the outcome does not depend on timing. */
kf_status kf_for_each(kf_workers *workers, size_t count, kf_job *job, void *context, kf_error *error);

/* The cores that this process may run on. */
size_t kf_core_count(void);

#endif
