#include "rewrite/containers/compressors.h"

#include "support/memory.h"

#include <stdlib.h>
#include <zstd.h>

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
