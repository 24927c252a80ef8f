#ifndef KF_FORMATS_DECOMPRESS_H
#define KF_FORMATS_DECOMPRESS_H

#include "formats/reader.h"

#include <kernfit/binary.h>

#define KF_ZSTD_MAGIC "\x28\xb5\x2f\xfd"

bool kf_can_decompress(kf_compression compression);

/* Decompresses all of `stored`, which must give exactly `size` bytes. */
kf_status kf_decompress(kf_compression compression, kf_range stored, void *out, size_t size, kf_error *error);

/* Decompresses the zstd frame at the start of `stored` only as far as needed for `size` bytes after the
 * first `skipped`. */
kf_status kf_decompress_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error);

/* The same for an LZ4 block, which needs memory for the skipped bytes too. */
kf_status kf_decompress_lz4_part(kf_range stored, uint64_t skipped, void *out, size_t size, kf_error *error);

/* The stored size of the zstd frame at the start of `stored`, found from its block headers. */
kf_status kf_zstd_frame_size(kf_range stored, uint64_t *size, kf_error *error);

/* The decompressed size that a zstd frame's header states; 0 when it states none or is no frame. */
uint64_t kf_zstd_content_size(const uint8_t *header, size_t size);

#endif
