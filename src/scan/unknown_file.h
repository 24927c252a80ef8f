/* What becomes of a file that is neither a binary nor an archive. */
#ifndef KF_SCAN_UNKNOWN_FILE_H
#define KF_SCAN_UNKNOWN_FILE_H

#include "scan/scan_context.h"

/* Counts the file, or fails if its name or place says that it should be one of the two. */
kf_status kf_pass_over(kf_scan_context *at, const kf_stream *stream, kf_error *error);

#endif
