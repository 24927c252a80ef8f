/* Tells archives and compressed files by their first bytes. */
#ifndef KF_ARCHIVE_ARCHIVE_H
#define KF_ARCHIVE_ARCHIVE_H

#include "archive/member.h"

typedef enum kf_archive_kind {
    KF_ARCHIVE_COMPRESSED, /* one member, with no name */
    KF_ARCHIVE_TAR,
    KF_ARCHIVE_ZIP,
    KF_ARCHIVE_LIBRARY,     /* a static library */
    KF_ARCHIVE_FILE_SYSTEM, /* squashfs, or a SIF file around one */
    KF_ARCHIVE_UNREADABLE,
    KF_ARCHIVE_OTHER,
} kf_archive_kind;

typedef struct kf_archive_format {
    bool (*matches)(const kf_stream *stream);
    kf_archive_reader *read;
    kf_archive_kind kind;
} kf_archive_format;

/* `stream` has been peeked at. NULL when it is no archive. */
const kf_archive_format *kf_archive_format_of(const kf_stream *stream);

/* The same test, which also takes a host program or a fatbin. */
bool kf_is_archive_or_binary(const kf_stream *stream);

#endif
