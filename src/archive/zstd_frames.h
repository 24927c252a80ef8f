/* zstd through libzstd itself: libarchive's filter for it refuses the windows of `zstd --long=28` and up. */
#ifndef KF_ARCHIVE_ZSTD_FRAMES_H
#define KF_ARCHIVE_ZSTD_FRAMES_H

#include "archive/member.h"

bool kf_is_zstd(const kf_stream *stream);

kf_archive_reader kf_read_zstd;

#endif
