/* Text in UTF-16, as Windows PowerShell writes it, handed out as if it were compressed. PTX is all ASCII, so
 * any other character becomes a question mark. */
#ifndef KF_ARCHIVE_UTF16_H
#define KF_ARCHIVE_UTF16_H

#include "archive/member.h"

bool kf_is_utf16(const kf_stream *stream);

kf_archive_reader kf_read_utf16;

#endif
