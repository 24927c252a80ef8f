/* The compression of archives. Its result is the same on any number of cores. */
#ifndef KF_REWRITE_CONTAINERS_COMPRESSORS_H
#define KF_REWRITE_CONTAINERS_COMPRESSORS_H

#include "rewrite/scratch.h"

/* Fills an empty scratch file with zstd. It is a single frame, since not every reader of conda packages takes
 * more. */
kf_status kf_compress_as_one_frame(const kf_pieces *plain, int level, kf_scratch *packed, kf_error *error);

#endif
