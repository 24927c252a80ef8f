#ifndef KF_SUPPORT_JSON_FILE_H
#define KF_SUPPORT_JSON_FILE_H

#include "formats/reader.h"

#include <jansson.h>

/* Parses a whole file. `*root` is NULL after a failure, whose message names the line but not the file. */
kf_status kf_json_read_range(kf_range range, json_t **root, kf_error *error);
kf_status kf_json_read_file(const char *path, json_t **root, kf_error *error);

/* The same for what a user names, which may also be a pipe, or "-" for standard input. */
kf_status kf_json_read_input(const char *path, json_t **root, kf_error *error);

#endif
