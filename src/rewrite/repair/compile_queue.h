/* The PTX that a whole run has to compile. Gathering it first lets all cores work, whichever files it is in.
 */
#ifndef KF_REWRITE_REPAIR_COMPILE_QUEUE_H
#define KF_REWRITE_REPAIR_COMPILE_QUEUE_H

#include "rewrite/repair/compile_cache.h"

typedef struct kf_queued {
    kf_compilation job;
    kf_range ptx;
    kf_status status;
    const char *failure; /* with a status other than KF_OK */
} kf_queued;

typedef struct kf_compile_queue {
    KF_ARRAY(kf_queued) jobs;
    kf_pool pool;
    kf_scratch scratch;
    pthread_mutex_t lock;
} kf_compile_queue;

#define KF_EMPTY_QUEUE                                                                                       \
    { .scratch = KF_EMPTY_SCRATCH, .lock = PTHREAD_MUTEX_INITIALIZER }

/* Copies a job that has one input, unless the queue has its key. Any thread may call it. */
kf_status kf_queue_add(kf_compile_queue *queue, const kf_compilation *job, kf_error *error);

/* Runs as many at once as there are cores and memory for. A failure stays with its job. */
void kf_queue_run(kf_compile_queue *queue, const char *folder, kf_rewrite_progress *progress);

/* The failure of the job with this key, if it had one. */
kf_status kf_queue_failure(const kf_compile_queue *queue, const char *key, kf_error *error);

void kf_queue_free(kf_compile_queue *queue);

#endif
