/* xz through liblzma itself: libarchive's filter for it crashes when an allocation fails. */
#ifndef KF_ARCHIVE_XZ_H
#define KF_ARCHIVE_XZ_H

#include "archive/member.h"

static inline bool kf_is_xz(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "\3757zXZ\0");
}

kf_archive_reader kf_read_xz;

#endif
