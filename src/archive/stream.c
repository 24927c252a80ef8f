#include "archive/stream.h"

#include "base/array.h"
#include "base/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_SIZE = 64 * 1024 };

kf_status kf_pull_descriptor(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    const ssize_t result = TEMP_FAILURE_RETRY(read(*(const int *)context, out, size));
    *got = result > 0 ? (size_t)result : 0;
    return result < 0 ? KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno)) : KF_OK;
}

kf_status kf_stream_peek(kf_stream *stream, kf_error *error) {
    size_t got;
    const kf_status status = kf_stream_read(stream, stream->start, sizeof stream->start, &got, error);
    stream->start_size = got;
    stream->position = 0;
    return status;
}

bool kf_stream_starts_with(const kf_stream *stream, size_t offset, const char *magic, size_t size) {
    return stream->start_size >= offset + size && memcmp(stream->start + offset, magic, size) == 0;
}

bool kf_is_blank(const kf_stream *stream) {
    for (size_t i = 0; i < stream->start_size; i++)
        if (stream->start[i])
            return false;
    return true;
}

static kf_status read_some(kf_stream *stream, void *out, size_t size, size_t *got, kf_error *error) {
    if (stream->position < stream->start_size) {
        *got = KF_MIN(size, stream->start_size - (size_t)stream->position);
        memcpy(out, stream->start + stream->position, *got);
        return KF_OK;
    }
    if (stream->pull)
        return stream->pull(stream->context, out, size, got, error);
    *got = (size_t)KF_MIN(size, stream->range.size - stream->position);
    return kf_read(stream->range, stream->position, out, *got, "data", error);
}

kf_status kf_stream_read(kf_stream *stream, void *out, size_t size, size_t *got, kf_error *error) {
    *got = 0;
    for (size_t more = 1; more && *got < size; *got += more) {
        const kf_status status = read_some(stream, (uint8_t *)out + *got, size - *got, &more, error);
        stream->failed |= status != KF_OK;
        KF_TRY(status);
        stream->position += more;
    }
    return KF_OK;
}

kf_status kf_stream_skip(kf_stream *stream, uint64_t size, kf_error *error) {
    if (!stream->pull) {
        stream->position += KF_MIN(size, stream->range.size - stream->position);
        return KF_OK;
    }
    uint8_t piece[PIECE_SIZE];
    for (size_t got = 1; got && size; size -= got)
        KF_TRY(kf_stream_read(stream, piece, (size_t)KF_MIN(size, sizeof piece), &got, error));
    return KF_OK;
}

kf_status kf_stream_read_text(kf_stream *stream, kf_text *text, kf_error *error) {
    char piece[PIECE_SIZE];
    for (size_t got = 1; got;) {
        KF_TRY(kf_stream_read(stream, piece, sizeof piece, &got, error));
        kf_text_add_bytes(text, piece, got);
        if (text->size > KF_MAX_TABLE_BYTES)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it is past the limit of %" PRIu64 " MiB for one table",
                           KF_MAX_TABLE_BYTES / KF_MIB);
    }
    return KF_OK;
}
