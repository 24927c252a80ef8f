/* squashfs, as enroot, snap and AppImage use it, and Apptainer's SIF files around it. */
#ifndef KF_ARCHIVE_SQUASHFS_H
#define KF_ARCHIVE_SQUASHFS_H

#include "archive/member.h"

/* Text has no zero where the version stands. */
static inline bool kf_is_squashfs(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "hsqs") && kf_stream_starts_with(stream, 29, "", 1);
}

static inline bool kf_is_sif(const kf_stream *stream) {
    return kf_stream_starts_with(stream, 32, "SIF_MAGIC", sizeof "SIF_MAGIC");
}

/* Both need a stream that lies in a range. */
kf_archive_reader kf_read_squashfs, kf_read_sif;

#endif
