/* What libarchive reads for us: tar, cpio, a zip that is a stream, and zstd, bzip2 and LZ4. */
#ifndef KF_SCAN_UNPACK_H
#define KF_SCAN_UNPACK_H

#include "scan/scan_context.h"

bool kf_can_unpack(const kf_stream *stream);

kf_status kf_unpack(const kf_scan_context *place, kf_stream *stream, kf_error *error);

#endif
