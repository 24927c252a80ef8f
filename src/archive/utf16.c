#include "archive/formats.h"

#include "base/array.h"

static bool is_big_endian(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "\xfe\xff");
}

bool kf_is_utf16(const kf_stream *stream) {
    const bool big = is_big_endian(stream);
    return (big || KF_STARTS_WITH(stream, "\xff\xfe")) && stream->start_size >= 4 && stream->start[2 + big] &&
           !stream->start[3 - big];
}

static kf_status pull_ascii(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    kf_stream *stream = context;
    uint8_t pairs[2 * KF_IDENTIFY_SIZE];
    const bool big = is_big_endian(stream);
    KF_TRY(kf_stream_read(stream, pairs, KF_MIN(2 * size, sizeof pairs), got, error));
    *got /= 2;
    for (size_t i = 0; i < *got; i++)
        ((uint8_t *)out)[i] = pairs[2 * i + !big] || pairs[2 * i + big] > 0x7f ? '?' : pairs[2 * i + big];
    return KF_OK;
}

kf_status kf_read_utf16(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    KF_TRY(kf_stream_skip(stream, 2, error));
    return kf_visit_decoded(visitor, pull_ascii, stream, error);
}
