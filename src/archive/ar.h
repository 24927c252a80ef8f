/* Static libraries and .deb files. libarchive reads neither thin libraries nor Microsoft's, and would not
 * let an object on disk be read by its headers alone. */
#ifndef KF_ARCHIVE_AR_H
#define KF_ARCHIVE_AR_H

#include "archive/member.h"

static inline bool kf_is_ar(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "!<arch>\n") || KF_STARTS_WITH(stream, "!<thin>\n");
}

static inline bool kf_is_deb(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "!<arch>\ndebian-binary");
}

kf_archive_reader kf_read_ar;

#endif
