#ifndef KF_ARCHIVE_DEFLATE_H
#define KF_ARCHIVE_DEFLATE_H

#include "formats/reader.h"

/* How far deflate looks back. */
enum { KF_DEFLATE_WINDOW = 32 * 1024 };

/* Raw deflate, which the next part can follow. The first `history` bytes are only referred back to. Close the
 * result with kf_view_close. */
kf_view kf_deflate_with_zlib(const kf_view *bytes, size_t history, bool is_last);

/* What `size` bytes at `start` would take if all of `range` were deflated. */
kf_status kf_deflated_size(kf_range range, uint64_t start, uint64_t size, uint64_t *deflated,
                           kf_error *error);

#endif
