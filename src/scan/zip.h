/* A zip file on disk. Its directory lets the members be inflated side by side, and lets one that is
 * damaged leave the others readable; libarchive gives neither. */
#ifndef KF_SCAN_ZIP_H
#define KF_SCAN_ZIP_H

#include "scan/scan_context.h"

bool kf_is_zip(const kf_stream *stream);

/* Also reads one that is a stream, in order. */ kf_status kf_visit_zip(const kf_scan_context *place,
                                                                        kf_stream *stream, kf_error *error);

#endif
