/* The decoders of compressed data. */
#ifndef KF_ARCHIVE_COMPRESSION_H
#define KF_ARCHIVE_COMPRESSION_H

#include "archive/member.h"

/* Deflate and gzip through ISA-L, which is about three times as fast as the zlib behind libarchive. */

#define KF_GZIP_MAGIC "\x1f\x8b\x08"

typedef struct kf_inflater kf_inflater;

/* Loads ISA-L, which Debian has only as a shared library. Linked, it would slow every start, and a copy of
 * the command would not start at all on a machine without it. The rest may be called only if this is true. */
bool kf_can_inflate(void);

uint32_t kf_crc32(uint32_t so_far, const void *bytes, size_t size);

/* Raw deflate, which the next part can follow. Close the result with kf_view_close. */
kf_view kf_deflate_quickly(const kf_view *bytes, bool is_last);

/* Release it with free. */
kf_inflater *kf_inflater_new(kf_stream *compressed, bool gzip);

/* So many of an inflater's first bytes say where it is. A new one on the same bytes, which must then lie in a
 * range, can go on from there. */
extern const size_t kf_inflater_saved_size;
void kf_inflater_restore(kf_inflater *inflater, const void *saved);

/* Pulls from the inflater that is `context`. */
kf_pull kf_pull_inflated;

/* Whether it is gzip and ISA-L is there to read it. */
static inline bool kf_is_gzip(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, KF_GZIP_MAGIC) && kf_can_inflate();
}

kf_archive_reader kf_read_gzip;

/* xz through liblzma itself: libarchive's filter for it crashes when an allocation fails. */

static inline bool kf_is_xz(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "\3757zXZ\0");
}

kf_archive_reader kf_read_xz;

/* zstd through libzstd itself: libarchive's filter for it refuses the windows of `zstd --long=28` and up. */

bool kf_is_zstd(const kf_stream *stream);

kf_archive_reader kf_read_zstd;

/* LZO1X, which enroot compresses its images with. liblzo2 is under the GPL, so libsquashfs leaves it out.
 * Decodes one block. `*size` is the room at `out`, and becomes the bytes written. False for a block that is
 * not valid or does not fit. */
bool kf_lzo_decode(const uint8_t *block, size_t block_size, uint8_t *out, size_t *size);

#endif
