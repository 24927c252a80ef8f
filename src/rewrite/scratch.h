/* A temporary file for bytes that are too many for memory. Any thread may add to it. */
#ifndef KF_REWRITE_SCRATCH_H
#define KF_REWRITE_SCRATCH_H

#include "rewrite/plan/pieces.h"

#include <pthread.h>

typedef struct kf_scratch {
    kf_source source; /* opened on first use */
    uint64_t used;
    pthread_mutex_t lock;
} kf_scratch;

#define KF_EMPTY_SCRATCH                                                                                     \
    { .source = {.size = INT64_MAX, .descriptor = -1}, .lock = PTHREAD_MUTEX_INITIALIZER }

/* Puts pieces somewhere, and says where they can be read back. */
typedef kf_status kf_storer(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error);

static inline kf_status kf_store_range(kf_storer *store, void *context, kf_range range, kf_range *stored,
                                       kf_error *error) {
    kf_piece whole = {.range = range};
    return store(context, &(kf_pieces){.list = {&whole, 1, 1}, .size = range.size}, stored, error);
}

/* `context` is the scratch file. */
kf_storer kf_scratch_store;

kf_status kf_scratch_add(kf_scratch *scratch, const void *bytes, size_t size, kf_range *stored,
                         kf_error *error);

void kf_scratch_close(kf_scratch *scratch);

#endif
