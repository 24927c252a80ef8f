/* Gives each member of an archive its path, and visits it as a file. */
#ifndef KF_SCAN_MEMBERS_H
#define KF_SCAN_MEMBERS_H

#include "archive/archive.h"
#include "scan/scan_context.h"

kf_status kf_visit_members(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                           kf_visit_function *visit, kf_error *error);

#endif
