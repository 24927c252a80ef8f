#include "formats/decompress.h"

#include "base/array.h"
#include "base/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifndef KF_LIBC_ONLY
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>
#endif

/* Enough for 8 GiB. */
enum { MAX_ZSTD_BLOCKS = 65536 };

static kf_status skip_blocks(kf_window *frame, uint64_t *at, kf_error *error) {
    for (int count = 0; count < MAX_ZSTD_BLOCKS; count++) {
        kf_view header;
        KF_TRY(kf_window_at(frame, *at, 3, KF_HEADER_READ, "a zstd block", &header, error));
        const uint32_t block = kf_u16(header.bytes) | (uint32_t)header.bytes[2] << 16;
        if (block == 0)
            break;
        const bool one_repeated_byte = (block >> 1 & 3) == 1;
        *at += 3 + (one_repeated_byte ? 1 : block >> 3);
        if (block & 1)
            return KF_OK;
    }
    return KF_DAMAGED(error, "the zstd frame at offset %" PRIu64 " does not end", frame->range.offset);
}

/* The layout is from RFC 8878. libzstd would need the whole frame in memory. */
kf_status kf_zstd_frame_size(kf_range stored, uint64_t *size, kf_error *error) {
    static const uint8_t dictionary_bytes[] = {0, 1, 2, 4};
    uint8_t header[5];
    KF_TRY(kf_read(stored, 0, header, sizeof header, "a zstd frame", error));
    const unsigned flags = header[4];
    const bool single_segment = flags & 0x20;
    uint64_t at = sizeof header + !single_segment + dictionary_bytes[flags & 3] +
                  (flags >> 6 ? 1U << (flags >> 6) : single_segment);
    kf_window window = {.range = stored};
    const kf_status status = skip_blocks(&window, &at, error);
    kf_window_close(&window);
    KF_TRY(status);
    kf_range frame;
    *size = at + (flags & 4 ? 4 : 0);
    return kf_slice(stored, 0, *size, "a zstd frame", &frame, error);
}

static kf_status unsupported(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "this build cannot decompress the image");
}

#ifdef KF_LIBC_ONLY

bool kf_can_decompress(kf_compression compression) {
    return compression == KF_COMPRESSION_NONE;
}

kf_status kf_decompress(kf_compression compression, kf_range stored, void *out, size_t size,
                        kf_error *error) {
    return kf_can_decompress(compression) ? kf_read(stored, 0, out, size, "an image", error)
                                          : unsupported(error);
}

kf_status kf_decompress_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error) {
    (void)stored, (void)skipped, (void)out, (void)size;
    return unsupported(error);
}

kf_status kf_decompress_lz4_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error) {
    return kf_decompress_part(stored, skipped, out, size, error);
}

uint64_t kf_zstd_content_size(const uint8_t *header, size_t size) {
    (void)header, (void)size;
    return 0;
}

#else

bool kf_can_decompress(kf_compression compression) {
    return compression != KF_COMPRESSION_OTHER;
}

static kf_status undecodable(kf_range stored, size_t zstd_result, kf_error *error) {
    if (ZSTD_getErrorCode(zstd_result) == ZSTD_error_memory_allocation)
        return KF_FAIL_MEMORY(error);
    return KF_DAMAGED(error, "the image at offset %" PRIu64 " does not decompress to its stated size",
                      stored.offset);
}

kf_status kf_decompress(kf_compression compression, kf_range stored, void *out, size_t size,
                        kf_error *error) {
    if (compression == KF_COMPRESSION_NONE)
        return kf_read(stored, 0, out, size, "an image", error);
    if (compression == KF_COMPRESSION_GZIP && stored.source->gunzip) {
        kf_gunzipped result;
        KF_TRY(stored.source->gunzip(stored, out, size, &result, error));
        return result.size == size ? KF_OK : undecodable(stored, 0, error);
    }
    if (compression != KF_COMPRESSION_ZSTD && compression != KF_COMPRESSION_LZ4)
        return unsupported(error);
    kf_view in;
    KF_TRY(kf_view_open(stored, 0, stored.size, "an image", &in, error));
    size_t result = 0;
    bool whole;
    if (compression == KF_COMPRESSION_ZSTD) {
        result = ZSTD_decompress(out, size, in.bytes, in.size);
        whole = result == size;
    } else {
        whole = LZ4_decompress_safe((const char *)in.bytes, out, (int)in.size, (int)size) == (int)size;
    }
    kf_view_close(&in);
    return whole ? KF_OK : undecodable(stored, result, error);
}

typedef struct stream {
    ZSTD_DCtx *context;
    kf_window window;
    uint64_t consumed;
} stream;

static kf_status fill(stream *from, ZSTD_outBuffer out, kf_error *error) {
    while (out.pos < out.size) {
        kf_view piece;
        const size_t needed = from->consumed < from->window.range.size;
        KF_TRY(kf_window_at(&from->window, from->consumed, needed, KF_WINDOW_SIZE, "a zstd frame", &piece,
                            error));
        ZSTD_inBuffer in = {piece.bytes, piece.size, 0};
        const size_t before = out.pos;
        const size_t result = ZSTD_decompressStream(from->context, &out, &in);
        from->consumed += in.pos;
        const bool stalled = result == 0 || (in.pos == 0 && out.pos == before);
        if (ZSTD_isError(result) || (stalled && out.pos < out.size))
            return undecodable(from->window.range, result, error);
    }
    return KF_OK;
}

kf_status kf_decompress_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error) {
    stream from = {ZSTD_createDCtx(), {.range = stored}, 0};
    void *discard = malloc(KF_WINDOW_SIZE);
    kf_status status = from.context && discard ? KF_OK : KF_FAIL_MEMORY(error);
    if (status == KF_OK) /* Clang compresses bundles with a window as large as the bundle. */
        ZSTD_DCtx_setParameter(from.context, ZSTD_d_windowLogMax, 30);
    for (; status == KF_OK && skipped; skipped -= KF_MIN(skipped, KF_WINDOW_SIZE))
        status = fill(&from, (ZSTD_outBuffer){discard, (size_t)KF_MIN(skipped, KF_WINDOW_SIZE), 0}, error);
    if (status == KF_OK)
        status = fill(&from, (ZSTD_outBuffer){out, size, 0}, error);
    free(discard);
    kf_window_close(&from.window);
    ZSTD_freeDCtx(from.context);
    return status;
}

kf_status kf_decompress_lz4_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error) {
    if (skipped + size > KF_MAX_IMAGE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT,
                       "images that share an LZ4 block are past the limit for one image");
    kf_view in;
    KF_TRY(kf_view_open(stored, 0, stored.size, "an image", &in, error));
    const int wanted = (int)(skipped + size);
    char *start = malloc((size_t)wanted + 1);
    kf_status status = start ? KF_OK : KF_FAIL_MEMORY(error);
    if (start &&
        LZ4_decompress_safe_partial((const char *)in.bytes, start, (int)in.size, wanted, wanted) != wanted)
        status = undecodable(stored, 0, error);
    if (status == KF_OK)
        memcpy(out, start + skipped, size);
    free(start);
    kf_view_close(&in);
    return status;
}

uint64_t kf_zstd_content_size(const uint8_t *header, size_t size) {
    const unsigned long long stated = ZSTD_getFrameContentSize(header, size);
    return stated == ZSTD_CONTENTSIZE_UNKNOWN || stated == ZSTD_CONTENTSIZE_ERROR ? 0 : stated;
}

#endif
