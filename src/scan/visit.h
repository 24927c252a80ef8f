/* The readers of files and members, and the function that sends each to its own. */
#ifndef KF_SCAN_VISIT_H
#define KF_SCAN_VISIT_H

#include "archive/archive.h"
#include "formats/binary.h"
#include "scan/scan_context.h"
#include "tree/roots.h"

/* Recognises and reads what `stream` holds. Trouble with it becomes a file with an error. So this fails only
 * when the archive around it is past the limit on unpacking. */
kf_visit_function kf_visit;

/* Gives each member of an archive its path, and visits it as a file. */
kf_status kf_visit_members(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                           kf_visit_function *visit, kf_error *error);

/* Finds the code of a binary that ROCm has split, in the kpack files on disk beside it.
 * Gives the binary at `place` the modules that those files hold for it, as targets only. Where they hold
 * none, the binary stays as it is. */
kf_status kf_add_kpack_modules(kf_binary *binary, kf_place place, kf_error *error);

/* What becomes of a file that is neither a binary nor an archive.
 * Counts the file, or fails if its name or place says that it should be one of the two. */
kf_status kf_pass_over(kf_scan_context *at, const kf_stream *stream, kf_error *error);

#endif
