#include "rewrite/repair/compilation.h"

#include "base/limits.h"
#include "rewrite/repair/system.h"
#include "support/workers.h"

#include <stdlib.h>
#include <time.h>

/* A generous bound on what ptxas takes: a base amount, and this many times its input. */
#define BASE_MEMORY (200 * KF_MIB)
enum { MEMORY_FOR_EACH_BYTE = 60 };

typedef struct kf_queued {
    kf_compilation job;
    kf_range ptx;
    kf_status status;
    const char *failure; /* with a status other than KF_OK */
} kf_queued;

kf_status kf_queue_add(kf_compile_queue *queue, const kf_compilation *job, kf_error *error) {
    kf_range ptx;
    KF_TRY(kf_store_range(kf_scratch_store, &queue->scratch, job->inputs[0], &ptx, error));
    kf_pool *pool = &queue->pool;
    pthread_mutex_lock(&queue->lock);
    if (!kf_map_get(&queue->by_key, job->key)) {
        kf_queued *copy = kf_pool_allocate(pool, sizeof *copy);
        *copy = (kf_queued){.job = *job, .ptx = ptx};
        copy->job.inputs = &copy->ptx;
        copy->job.command = (kf_words){0};
        for (size_t i = 0; i < job->command.count; i++)
            KF_APPEND(pool, copy->job.command, kf_compose(pool, "%s", job->command.items[i]));
        *kf_map_at(pool, &queue->by_key, copy->job.key) = copy;
        KF_APPEND(pool, queue->jobs, copy);
    }
    pthread_mutex_unlock(&queue->lock);
    return KF_OK;
}

typedef struct schedule {
    kf_compile_queue *queue;
    const kf_cache *cache;
    pthread_cond_t job_ended;
    size_t next, jobs_done;
    uint64_t memory, memory_in_use, bytes_done, bytes_in_all;
} schedule;

static uint64_t memory_for(const kf_queued *each) {
    return BASE_MEMORY + each->ptx.size * MEMORY_FOR_EACH_BYTE;
}

static void run_unlocked(schedule *state, kf_queued *own) {
    kf_compile_queue *queue = state->queue;
    kf_error error;
    state->memory_in_use += memory_for(own);
    pthread_mutex_unlock(&queue->lock);
    own->status = kf_compilation_run(&own->job, state->cache, &error);
    pthread_mutex_lock(&queue->lock);
    if (own->status != KF_OK)
        own->failure = kf_compose(&queue->pool, "%s", error.message);
    state->memory_in_use -= memory_for(own);
    state->bytes_done += own->ptx.size;
    state->jobs_done++;
    pthread_cond_broadcast(&state->job_ended);
}

/* A job that exceeds the memory by itself runs alone. */
static void *work(void *context) {
    schedule *state = context;
    kf_compile_queue *queue = state->queue;
    pthread_mutex_lock(&queue->lock);
    while (state->next < queue->jobs.count) {
        if (state->memory_in_use &&
            state->memory_in_use + memory_for(queue->jobs.items[state->next]) > state->memory)
            pthread_cond_wait(&state->job_ended, &queue->lock);
        else
            run_unlocked(state, queue->jobs.items[state->next++]);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* Also between jobs, since the first job may take minutes. */
static void report_until_done(schedule *state, kf_rewrite_progress *progress) {
    pthread_mutex_lock(&state->queue->lock);
    while (state->jobs_done < state->queue->jobs.count) {
        progress("Compiling", state->bytes_done, state->bytes_in_all);
        pthread_cond_timedwait(&state->job_ended, &state->queue->lock, &(struct timespec){time(NULL) + 2, 0});
    }
    pthread_mutex_unlock(&state->queue->lock);
}

/* The largest first, so that none is left to run alone at the end. */
static int compare_jobs(const void *left, const void *right) {
    const kf_queued *a = *(kf_queued *const *)left;
    const kf_queued *b = *(kf_queued *const *)right;
    return a->ptx.size != b->ptx.size ? (a->ptx.size < b->ptx.size ? 1 : -1) : strcmp(a->job.key, b->job.key);
}

void kf_queue_run(kf_compile_queue *queue, const kf_cache *cache, kf_rewrite_progress *progress) {
    if (!queue->jobs.count)
        return;
    schedule state = {queue, cache, PTHREAD_COND_INITIALIZER, .memory = kf_available_memory(&queue->pool)};
    qsort((void *)queue->jobs.items, queue->jobs.count, sizeof(kf_queued *), compare_jobs);
    for (size_t i = 0; i < queue->jobs.count; i++)
        state.bytes_in_all += queue->jobs.items[i]->ptx.size;
    const size_t wanted = KF_MIN(kf_core_count(), queue->jobs.count);
    pthread_t *threads = kf_pool_allocate(&queue->pool, wanted * sizeof *threads);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, work, &state) == 0)
        started++;
    if (!started)
        work(&state);
    if (progress)
        report_until_done(&state, progress);
    while (started)
        pthread_join(threads[--started], NULL);
}

kf_status kf_queue_failure(const kf_compile_queue *queue, const char *key, kf_error *error) {
    const kf_queued *found = kf_map_get(&queue->by_key, key);
    return found && found->status != KF_OK ? KF_FAIL(error, found->status, "%s", found->failure) : KF_OK;
}

void kf_queue_free(kf_compile_queue *queue) {
    kf_pool_free(&queue->pool);
    kf_scratch_close(&queue->scratch);
}
