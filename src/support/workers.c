#include "support/workers.h"

#include "base/array.h"
#include "base/error.h"

#include <pthread.h>
#include <sched.h>

/* More would add memory, and no speed: the largest file sets the time. */
enum { MAX_THREADS = 8 };

typedef struct loop {
    kf_workers *workers;
    kf_job *job;
    void *context;
    atomic_size_t next;
    size_t count;
    pthread_mutex_t lock; /* of the two below */
    size_t failed_index;
    kf_error failure;
} loop;

size_t kf_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : MAX_THREADS;
}

void kf_workers_init(kf_workers *workers) {
    atomic_init(&workers->idle_cores, (int)KF_MIN(kf_core_count(), MAX_THREADS) - 1);
}

void kf_workers_expect_waiting(kf_workers *workers) {
    workers->idle_cores = MAX_THREADS - 1;
}

static bool run_next(loop *work) {
    const size_t index = work->next++;
    kf_error error;
    if (index >= work->count)
        return false;
    error.status = work->job(work->context, index, &error);
    if (error.status == KF_OK)
        return true;
    work->next = work->count;
    pthread_mutex_lock(&work->lock);
    if (index < work->failed_index) {
        work->failed_index = index;
        work->failure = error;
    }
    pthread_mutex_unlock(&work->lock);
    return false;
}

static void *assist(void *work) {
    while (run_next(work))
        ;
    ((loop *)work)->workers->idle_cores++;
    return NULL;
}

static bool start_assistant(loop *work, pthread_t *thread) {
    if (work->workers->idle_cores-- > 0 && pthread_create(thread, NULL, assist, work) == 0)
        return true;
    work->workers->idle_cores++;
    return false;
}

kf_status kf_for_each(kf_workers *workers, size_t count, kf_job *job, void *context, kf_error *error) {
    loop work = {workers, job, context, 0, count, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, {0}};
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    do {
        while (started < MAX_THREADS && work.next + 1 < count && start_assistant(&work, &threads[started]))
            started++;
    } while (run_next(&work));
    workers->idle_cores++;
    while (started)
        pthread_join(threads[--started], NULL);
    workers->idle_cores--;
    if (work.failed_index == SIZE_MAX)
        return KF_OK;
    return KF_FAIL(error, work.failure.status, "%s", work.failure.message);
}
