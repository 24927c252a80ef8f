#include "archive/relay.h"

#include "base/limits.h"
#include "support/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_SIZE = KF_MIB };

typedef struct relay {
    kf_stream *source;
    uint8_t *ring;
    size_t room;
    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    uint64_t filled, taken;
    bool has_ended, is_abandoned;
    kf_error failure;
} relay;

static void *fill(void *context) {
    relay *in = context;
    pthread_mutex_lock(&in->lock);
    while (!in->has_ended && !in->is_abandoned) {
        if (in->filled - in->taken > in->room - PIECE_SIZE) {
            pthread_cond_wait(&in->changed, &in->lock);
            continue;
        }
        pthread_mutex_unlock(&in->lock);
        size_t got;
        kf_error cause = {0};
        cause.status = kf_stream_read(in->source, in->ring + in->filled % in->room, PIECE_SIZE, &got, &cause);
        pthread_mutex_lock(&in->lock);
        in->failure = cause;
        in->filled += got;
        in->has_ended = got < PIECE_SIZE || cause.status != KF_OK;
        pthread_cond_signal(&in->changed);
    }
    pthread_mutex_unlock(&in->lock);
    return NULL;
}

static kf_status take(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    relay *in = context;
    pthread_mutex_lock(&in->lock);
    while (in->taken == in->filled && !in->has_ended)
        pthread_cond_wait(&in->changed, &in->lock);
    const size_t start = (size_t)(in->taken % in->room);
    *got = (size_t)KF_MIN(KF_MIN(size, in->room - start), in->filled - in->taken);
    pthread_mutex_unlock(&in->lock);
    if (!*got && in->failure.status != KF_OK)
        return KF_FAIL(error, in->failure.status, "%s", in->failure.message);
    memcpy(out, in->ring + start, *got);
    pthread_mutex_lock(&in->lock);
    in->taken += *got;
    if (in->taken % PIECE_SIZE < *got)
        pthread_cond_signal(&in->changed);
    pthread_mutex_unlock(&in->lock);
    return KF_OK;
}

static kf_status read_to_end(kf_stream *stream, kf_stream_reader *read, void *context, kf_error *error) {
    KF_TRY(read(context, stream, error));
    return kf_stream_skip(stream, UINT64_MAX, error);
}

kf_status kf_relay(kf_stream *stream, size_t ahead, kf_stream_reader *read, void *context, kf_error *error) {
    relay state = {stream, kf_allocated(malloc(ahead * PIECE_SIZE + 1)), ahead * PIECE_SIZE,
                   PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    kf_stream relayed = {.pull = take, .context = &state};
    pthread_t thread;
    const bool has_thread = ahead && pthread_create(&thread, NULL, fill, &state) == 0;
    const kf_status status = read_to_end(has_thread ? &relayed : stream, read, context, error);
    pthread_mutex_lock(&state.lock);
    state.is_abandoned = true;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.lock);
    if (has_thread)
        pthread_join(thread, NULL);
    free(state.ring);
    return status;
}
