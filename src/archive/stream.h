/* Bytes that pass once, from first to last. */
#ifndef KF_ARCHIVE_STREAM_H
#define KF_ARCHIVE_STREAM_H

#include "base/text.h"
#include "formats/identify.h"
#include "formats/reader.h"

/* Gives at least one byte, or none at the end. */
typedef kf_status kf_pull(void *context, void *out, size_t size, size_t *got, kf_error *error);

typedef struct kf_stream {
    kf_pull *pull; /* NULL when the bytes lie in `range`, which can also be read in any order */
    void *context;
    kf_range range;
    uint64_t position;
    uint8_t start[KF_IDENTIFY_SIZE]; /* the first bytes, once they have been peeked at */
    size_t start_size;
    bool failed; /* so the trouble is not with what it holds */
} kf_stream;

static inline kf_stream kf_stream_of_range(kf_range range) {
    return (kf_stream){.range = range};
}

/* Pulls from the descriptor that `context` points to. */
kf_pull kf_pull_descriptor;

/* Fills `start`, before anything is read. */
kf_status kf_stream_peek(kf_stream *stream, kf_error *error);

bool kf_stream_starts_with(const kf_stream *stream, size_t offset, const char *magic, size_t size);

#define KF_STARTS_WITH(stream, literal) kf_stream_starts_with(stream, 0, literal, sizeof(literal) - 1)

/* Whether its start is all zeros, as is a tar file with no members. */
bool kf_is_blank(const kf_stream *stream);

/* Gives fewer than `size` bytes only at the end. */
kf_status kf_stream_read(kf_stream *stream, void *out, size_t size, size_t *got, kf_error *error);

/* Passes over `size` bytes, or all that are left. */
kf_status kf_stream_skip(kf_stream *stream, uint64_t size, kf_error *error);

/* Adds the rest to `text`, up to the limit for one table. */
kf_status kf_stream_read_text(kf_stream *stream, kf_text *text, kf_error *error);

#endif
