/* Runs ptxas and nvlink, and keeps what they write in a folder, under a hash of all that went in. */
#ifndef KF_REWRITE_REPAIR_COMPILATION_H
#define KF_REWRITE_REPAIR_COMPILATION_H

#include "rewrite/repair/toolchain.h"
#include "rewrite/scratch.h"
#include "support/map.h"

enum { KF_CACHE_KEY_SIZE = 65 };

typedef struct kf_compilation {
    char key[KF_CACHE_KEY_SIZE];
    kf_words command; /* the program and its options */
    const char *input_suffix;
    const kf_range *inputs;
    size_t input_count;
} kf_compilation;

/* Adds the options that a PTX entry stores for the JIT, given the entry's header. They come from a file, so
 * any that is not known to affect only the code or the messages is refused. */
kf_status kf_add_stored_options(kf_pool *pool, kf_range header, kf_words *arguments, kf_error *error);

kf_status kf_compilation_find_key(kf_compilation *job, const kf_toolchain *toolchain, kf_error *error);

typedef struct kf_cache {
    const char *folder;
    const char
        *open_place; /* where others can change the usual folder, so that this one is temporary; or NULL */
} kf_cache;

/* The usual folder is KERNFIT_CACHE, or one under XDG_CACHE_HOME or ~/.cache. Close it in any case. */
kf_status kf_cache_open(kf_pool *pool, const kf_system *system, kf_cache *cache, kf_error *error);
void kf_cache_close(kf_pool *pool, const kf_cache *cache);

/* Reads a result into memory, and says whether it is what was stored for this key. Close the view in any
 * case. */
bool kf_cache_read(const kf_cache *cache, const char *key, kf_view *cubin);

/* Stores the result in the cache. A program that fails gives a refusal with its messages. */
kf_status kf_compilation_run(const kf_compilation *job, const kf_cache *cache, kf_error *error);

/* The PTX that a whole run has to compile. Gathering it first lets all cores work, whichever files it is in.
 */
typedef struct kf_compile_queue {
    KF_ARRAY(struct kf_queued *) jobs;
    kf_map by_key;
    kf_pool pool;
    kf_scratch scratch;
    pthread_mutex_t lock;
} kf_compile_queue;

#define KF_EMPTY_QUEUE                                                                                       \
    { .scratch = KF_EMPTY_SCRATCH, .lock = PTHREAD_MUTEX_INITIALIZER }

/* Copies a job that has one input, unless the queue has its key. Any thread may call it. */
kf_status kf_queue_add(kf_compile_queue *queue, const kf_compilation *job, kf_error *error);

/* Runs as many at once as there are cores and memory for. A failure stays with its job. */
void kf_queue_run(kf_compile_queue *queue, const kf_cache *cache, kf_rewrite_progress *progress);

/* The failure of the job with this key, if it had one. */
kf_status kf_queue_failure(const kf_compile_queue *queue, const char *key, kf_error *error);

void kf_queue_free(kf_compile_queue *queue);

#endif
