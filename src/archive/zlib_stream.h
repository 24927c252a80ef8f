/* A zlib or gzip stream that lies inside another file, and whose end must be found exactly. */
#ifndef KF_ARCHIVE_ZLIB_STREAM_H
#define KF_ARCHIVE_ZLIB_STREAM_H

#include "archive/stream.h"

#define ZLIB_CONST
#include <zlib.h>

/* Start one with `stored.range` set and the rest zero. */
typedef struct kf_zlib_stream {
    kf_window stored;
    uint64_t consumed;
    z_stream state;
    bool started, ended;
} kf_zlib_stream;

/* Pulls from the kf_zlib_stream that is `context`. */
kf_pull kf_pull_zlib;

void kf_zlib_stream_close(kf_zlib_stream *stream);

kf_gunzip kf_gunzip_with_zlib;

#endif
