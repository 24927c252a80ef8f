#include "archive/deflate.h"

#include "support/memory.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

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

kf_status kf_deflated_size(kf_range range, uint64_t start, uint64_t size, uint64_t *deflated,
                           kf_error *error) {
    const uint64_t history = KF_MIN(start, KF_DEFLATE_WINDOW);
    kf_view bytes;
    KF_TRY(kf_view_open(range, start - history, history + size, "a sample", &bytes, error));
    kf_view packed = kf_deflate_with_zlib(&bytes, (size_t)history, true);
    *deflated = packed.size;
    kf_view_close(&packed);
    kf_view_close(&bytes);
    return KF_OK;
}
