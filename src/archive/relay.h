/* A thread that reads a stream ahead of its reader, so that hashing, decoding and using it overlap. */
#ifndef KF_ARCHIVE_RELAY_H
#define KF_ARCHIVE_RELAY_H

#include "archive/stream.h"

typedef kf_status kf_stream_reader(void *context, kf_stream *stream, kf_error *error);

/* Gives `read` the bytes of `stream`, of which the thread holds at most `ahead` MiB. What `read` leaves is
 * read too, since checksums come last. With 0, or if no thread can start, the caller's thread does it all. */
kf_status kf_relay(kf_stream *stream, size_t ahead, kf_stream_reader *read, void *context, kf_error *error);

#endif
