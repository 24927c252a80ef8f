/* What libarchive reads for us: tar, cpio, a zip that is a stream, the rarer compressions, and the wrapping
 * of an RPM. */
#ifndef KF_ARCHIVE_UNPACK_H
#define KF_ARCHIVE_UNPACK_H

#include "archive/member.h"

bool kf_is_tar(const kf_stream *stream);
bool kf_is_cpio(const kf_stream *stream);
bool kf_has_libarchive_filter(const kf_stream *stream);

kf_archive_reader kf_unpack;

#endif
