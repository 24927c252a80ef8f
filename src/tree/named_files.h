/* Files of text that a person names, such as a fleet or a baseline. They are this machine's, and unlike the
 * files of a tree they may be pipes, or "-" for standard input. The message of a failure does not name the
 * file. */
#ifndef KF_TREE_NAMED_FILES_H
#define KF_TREE_NAMED_FILES_H

#include "tree/tree.h"

/* Free `text` in any case. */
kf_status kf_text_read_file(const char *path, uint64_t most_bytes, kf_text *text, kf_error *error);

/* Gives lines one kind of end and one kind of space, and drops byte order marks. */
void kf_text_tidy(kf_text *text);

/* `*root` is NULL after a failure. */
kf_status kf_json_read_input(const char *path, json_t **root, kf_error *error);

#endif
