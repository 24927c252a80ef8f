#include "archive/compression.h"
#include "support/memory.h"

#include <lzma.h>

typedef struct decoder {
    kf_stream *compressed;
    lzma_stream state;
    bool ended;
    uint8_t input[32 * 1024];
} decoder;

static kf_status status_of(lzma_ret result, kf_error *error) {
    switch (result) {
    case LZMA_OK:
    case LZMA_STREAM_END: return KF_OK;
    case LZMA_MEM_ERROR: kf_out_of_memory();
    case LZMA_BUF_ERROR: return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: its compressed data ends early");
    default: return KF_DAMAGED(error, "its compressed data is not valid");
    }
}

static kf_status pull_decoded(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    decoder *xz = context;
    xz->state.next_out = out;
    xz->state.avail_out = size;
    for (*got = 0; *got == 0 && !xz->ended; *got = size - xz->state.avail_out) {
        if (xz->state.avail_in == 0) {
            xz->state.next_in = xz->input;
            KF_TRY(kf_stream_read(xz->compressed, xz->input, sizeof xz->input, &xz->state.avail_in, error));
        }
        const lzma_ret result = lzma_code(&xz->state, xz->state.avail_in ? LZMA_RUN : LZMA_FINISH);
        KF_TRY(status_of(result, error));
        xz->ended = result == LZMA_STREAM_END;
    }
    return KF_OK;
}

kf_status kf_read_xz(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    decoder xz = {.compressed = stream, .state = LZMA_STREAM_INIT};
    kf_status status = status_of(lzma_stream_decoder(&xz.state, UINT64_MAX, LZMA_CONCATENATED), error);
    if (status == KF_OK)
        status = kf_visit_decoded(visitor, pull_decoded, &xz, error);
    lzma_end(&xz.state);
    return status;
}
