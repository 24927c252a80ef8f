/* A zip file on disk. Its directory lets the members be inflated side by side, and lets one that is
 * damaged leave the others readable; libarchive gives neither. */
#ifndef KF_ARCHIVE_ZIP_H
#define KF_ARCHIVE_ZIP_H

#include "archive/member.h"

bool kf_is_zip(const kf_stream *stream);

/* Whether a zip file's directory stands near the end of `range`. */
kf_status kf_ends_as_zip(kf_range range, bool *answer, kf_error *error);

/* Steps over a whole directory, if the stream starts with one. */
kf_status kf_skip_zip_directory(kf_stream *stream, bool *skipped, kf_error *error);

/* Also reads one that is a stream, in order. */
kf_archive_reader kf_read_zip;

#endif
