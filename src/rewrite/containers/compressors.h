/* The compression of archives. Its result is the same on any number of cores. */
#ifndef KF_REWRITE_CONTAINERS_COMPRESSORS_H
#define KF_REWRITE_CONTAINERS_COMPRESSORS_H

#include "rewrite/scratch.h"

/* Raw deflate, which the next part can follow. The first `history` bytes are only referred back to. Close the
 * result with kf_view_close. */
kf_view kf_deflate_with_zlib(const kf_view *bytes, size_t history, bool is_last);

/* Fills an empty scratch file with zstd. It is a single frame, since not every reader of conda packages takes
 * more. */
kf_status kf_compress_as_one_frame(const kf_pieces *plain, int level, kf_scratch *packed, kf_error *error);

#endif
