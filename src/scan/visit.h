/* Sends each file or member to its reader. */
#ifndef KF_SCAN_VISIT_H
#define KF_SCAN_VISIT_H

#include "scan/scan_context.h"

/* Recognises and reads what `stream` holds. Trouble with it becomes a file with an error. So this fails only
 * when memory runs out for that, or when the archive around it is past the limit on unpacking. */
kf_status kf_visit(kf_scan_context at, kf_stream *stream, kf_error *error);

/* The same for the file on disk at `path`, whatever the context calls it. */
kf_status kf_visit_file(kf_scan_context at, kf_error *error);

#endif
