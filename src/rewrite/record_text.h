/* The text of a Python package's RECORD: a line of CSV for each file, with its path, hash and size. */
#ifndef KF_REWRITE_RECORD_TEXT_H
#define KF_REWRITE_RECORD_TEXT_H

#include "base/text.h"
#include "formats/reader.h"
#include "packages/record.h"

enum { KF_RECORD_FIELDS_SIZE = 96 };

/* Writes "sha256=HASH,SIZE" for these bytes. */
kf_status kf_record_fields(kf_range contents, char fields[KF_RECORD_FIELDS_SIZE], kf_error *error);

bool kf_record_lists(const kf_text *record, const char *path);

/* Gives each line of `path` these fields; or removes it, for NULL. A failure shows in `record->failed`. */
void kf_record_update(kf_text *record, const char *path, const char *fields);

/* The NAME of such a path; NULL when memory runs out. */
char *kf_record_package(const char *path);

#endif
