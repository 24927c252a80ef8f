/* Deflate and gzip through ISA-L, which is about three times as fast as the zlib behind libarchive. */
#ifndef KF_ARCHIVE_INFLATE_H
#define KF_ARCHIVE_INFLATE_H

#include "archive/member.h"

#define KF_GZIP_MAGIC "\x1f\x8b\x08"

typedef struct kf_inflater kf_inflater;

/* Loads ISA-L, which Debian has only as a shared library. Linked, it would slow every start, and a copy of
 * the command would not start at all on a machine without it. The rest may be called only if this is true. */
bool kf_can_inflate(void);

uint32_t kf_crc32(uint32_t so_far, const void *bytes, size_t size);

/* NULL when memory runs out. Release it with free. */
kf_inflater *kf_inflater_new(kf_stream *compressed, bool gzip);

/* Pulls from the inflater that is `context`. */
kf_pull kf_pull_inflated;

/* Whether it is gzip and ISA-L is there to read it. */
static inline bool kf_is_gzip(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, KF_GZIP_MAGIC) && kf_can_inflate();
}

kf_archive_reader kf_read_gzip;

#endif
