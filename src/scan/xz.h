/* xz through liblzma itself: libarchive's filter for it crashes when an allocation fails. */
#ifndef KF_SCAN_XZ_H
#define KF_SCAN_XZ_H

#include "scan/scan_context.h"

static inline bool kf_is_xz(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "\3757zXZ\0");
}

kf_status kf_visit_xz(const kf_scan_context *place, kf_stream *stream, kf_error *error);

#endif
