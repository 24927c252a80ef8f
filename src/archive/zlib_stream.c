#include "archive/zlib_stream.h"

#include "base/array.h"
#include "support/memory.h"

enum { EITHER_HEADER = 32, FIRST_READ = 4096 };

static kf_status status_of(int result, kf_error *error) {
    switch (result) {
    case Z_OK:
    case Z_STREAM_END: return KF_OK;
    case Z_MEM_ERROR: kf_out_of_memory();
    default: return KF_DAMAGED(error, "its compressed data is not valid");
    }
}

kf_status kf_pull_zlib(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    kf_zlib_stream *in = context;
    *got = 0;
    if (!in->started)
        KF_TRY(status_of(inflateInit2(&in->state, MAX_WBITS + EITHER_HEADER), error));
    in->started = true;
    while (*got == 0 && !in->ended) {
        kf_view piece;
        KF_TRY(kf_window_at(&in->stored, in->consumed, 1, in->consumed ? KF_WINDOW_SIZE : FIRST_READ,
                            "its compressed data", &piece, error));
        in->state.next_in = piece.bytes;
        in->state.avail_in = (uInt)piece.size;
        in->state.next_out = out;
        in->state.avail_out = (uInt)KF_MIN(size, INT32_MAX);
        const int result = inflate(&in->state, Z_NO_FLUSH);
        in->consumed += piece.size - in->state.avail_in;
        KF_TRY(status_of(result, error));
        in->ended = result == Z_STREAM_END;
        *got = (size_t)(in->state.next_out - (uint8_t *)out);
    }
    return KF_OK;
}

void kf_zlib_stream_close(kf_zlib_stream *stream) {
    if (stream->started)
        inflateEnd(&stream->state);
    kf_window_close(&stream->stored);
}

kf_status kf_gunzip_with_zlib(kf_range stored, void *out, size_t room, kf_gunzipped *result,
                              kf_error *error) {
    kf_zlib_stream in = {.stored.range = stored};
    kf_status status = KF_OK;
    *result = (kf_gunzipped){0};
    for (size_t got = 0; status == KF_OK && !in.ended && result->size < room; result->size += got)
        status = kf_pull_zlib(&in, (uint8_t *)out + result->size, room - result->size, &got, error);
    result->consumed = in.consumed;
    result->ended = in.ended;
    kf_zlib_stream_close(&in);
    return status;
}
