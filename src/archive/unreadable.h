/* Formats that may hold device code, and that kernfit recognises but does not read. */
#ifndef KF_ARCHIVE_UNREADABLE_H
#define KF_ARCHIVE_UNREADABLE_H

#include "archive/member.h"

bool kf_is_unreadable(const kf_stream *stream);

/* Fails, with a message that names the format. */
kf_archive_reader kf_refuse_unreadable;

#endif
