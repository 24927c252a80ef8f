/* Static libraries and .deb files. libarchive reads neither thin libraries nor Microsoft's, and would not
 * let an object on disk be read by its headers alone. */
#ifndef KF_SCAN_AR_H
#define KF_SCAN_AR_H

#include "scan/scan_context.h"

static inline bool kf_is_ar(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "!<arch>\n") || KF_STARTS_WITH(stream, "!<thin>\n");
}

kf_status kf_visit_ar(const kf_scan_context *place, kf_stream *stream, kf_error *error);

#endif
