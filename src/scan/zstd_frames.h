/* zstd through libzstd itself: libarchive's filter for it refuses the windows of `zstd --long=28` and up. */
#ifndef KF_SCAN_ZSTD_FRAMES_H
#define KF_SCAN_ZSTD_FRAMES_H

#include "scan/scan_context.h"

bool kf_is_zstd(const kf_stream *stream);

kf_status kf_visit_zstd(const kf_scan_context *place, kf_stream *stream, kf_error *error);

#endif
