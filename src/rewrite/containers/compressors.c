#include "rewrite/containers/compressors.h"

#include "support/memory.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { RAW_DEFLATE = -15, MEMORY_LEVEL = 8, FLUSH_MARKER_SIZE = 16 };

kf_view kf_deflate_with_zlib(const kf_view *bytes, size_t history, bool is_last) {
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_DEFLATE, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        kf_out_of_memory();
    if (history)
        deflateSetDictionary(&stream, bytes->bytes, (uInt)history);
    stream.avail_in = (uInt)(bytes->size - history);
    stream.next_in = stream.avail_in ? bytes->bytes + history : NULL;
    const size_t room = stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_MARKER_SIZE;
    uint8_t *packed = stream.next_out = kf_allocated(malloc(room));
    deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    deflateEnd(&stream);
    return (kf_view){packed, room - stream.avail_out, packed};
}

/* The long window reaches from one GPU's code to the next. */
enum { FRAME_WINDOW_BITS = 26, BUFFER_SIZE = 256 * 1024 };

typedef struct frame {
    ZSTD_CCtx *context;
    kf_scratch *packed;
    uint8_t input[BUFFER_SIZE], output[BUFFER_SIZE];
} frame;

/* A size of 0 ends the frame. */
static kf_status add_to_frame(frame *own, size_t size, kf_error *error) {
    ZSTD_inBuffer in = {own->input, size, 0};
    for (size_t left = 1; size ? in.pos < size : left;) {
        ZSTD_outBuffer out = {own->output, sizeof own->output, 0};
        left = ZSTD_compressStream2(own->context, &out, &in, size ? ZSTD_e_continue : ZSTD_e_end);
        if (ZSTD_isError(left))
            kf_out_of_memory();
        kf_range unused;
        if (out.pos)
            KF_TRY(kf_scratch_add(own->packed, own->output, out.pos, &unused, error));
    }
    return KF_OK;
}

static kf_status fill_frame(frame *own, const kf_pieces *plain, kf_error *error) {
    for (kf_pieces_cursor at = {.pieces = plain}; at.position < plain->size;) {
        const size_t size = (size_t)KF_MIN(plain->size - at.position, sizeof own->input);
        KF_TRY(kf_pieces_read(&at, own->input, size, error));
        KF_TRY(add_to_frame(own, size, error));
    }
    return add_to_frame(own, 0, error);
}

kf_status kf_compress_as_one_frame(const kf_pieces *plain, int level, kf_scratch *packed, kf_error *error) {
    frame *own = kf_allocated(malloc(sizeof *own));
    own->context = kf_allocated(ZSTD_createCCtx());
    own->packed = packed;
    ZSTD_CCtx_setParameter(own->context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(own->context, ZSTD_c_windowLog, FRAME_WINDOW_BITS);
    ZSTD_CCtx_setParameter(own->context, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setParameter(own->context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(own->context, plain->size);
    const kf_status status = fill_frame(own, plain, error);
    ZSTD_freeCCtx(own->context);
    free(own);
    return status;
}
