/* A zip file on disk. Its directory lets the members be inflated side by side, and lets one that is
 * damaged leave the others readable; libarchive gives neither. */
#ifndef KF_ARCHIVE_ZIP_H
#define KF_ARCHIVE_ZIP_H

#include "archive/member.h"

bool kf_is_zip(const kf_stream *stream);

/* Also reads one that is a stream, in order. */
kf_archive_reader kf_read_zip;

#endif
