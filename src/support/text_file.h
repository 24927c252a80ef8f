#ifndef KF_SUPPORT_TEXT_FILE_H
#define KF_SUPPORT_TEXT_FILE_H

#include "base/text.h"

/* Reads all of a file or pipe of text; "-" is standard input. The message of a failure does not name the
 * file. Free `text` in any case. */
kf_status kf_text_read_file(const char *path, uint64_t most_bytes, kf_text *text, kf_error *error);

/* Gives lines one kind of end and one kind of space, and drops byte order marks. */
void kf_text_tidy(kf_text *text);

#endif
