/* Changes the text of an installer's list of files: a Python package's RECORD, or conda's JSON. */
#ifndef KF_REWRITE_RECORD_TEXT_H
#define KF_REWRITE_RECORD_TEXT_H

#include "formats/reader.h"
#include "packages/record.h"
#include "support/hash.h"
#include "support/map.h"

/* A file's SHA-256 and size. All zeros stands for a file that is removed. */
typedef struct kf_digest {
    char for_record[KF_SHA256_HEX_SIZE]; /* "sha256=..." */
    char hex[KF_SHA256_HEX_SIZE];
    uint64_t size;
} kf_digest;

kf_digest kf_digest_from(const kf_sha256 *hash, uint64_t size);
kf_status kf_digest_of(kf_range contents, kf_digest *digest, kf_error *error);

/* The text, with the lines changed whose paths have a kf_digest in `edits`. All else stays byte for byte. */
const char *kf_record_edited(kf_pool *pool, const char *text, const kf_map *edits);

/* The NAME of a path that ends in NAME-VERSION.dist-info/RECORD. */
const char *kf_record_package(kf_pool *pool, const char *path);

typedef struct kf_conda_line {
    const char *path;
    const char *digest; /* of the installed file; may be empty */
    bool is_link;
} kf_conda_line;

typedef KF_ARRAY(kf_conda_line) kf_conda_lines;

/* The next two take a file of conda-meta, or a package's info/paths.json. Other text has no lines. */
kf_conda_lines kf_conda_list_read(kf_pool *pool, const char *text);
const char *kf_conda_list_edited(kf_pool *pool, const char *text, const kf_map *edits);

/* The NAME of NAME-VERSION-BUILD, with any ending. NULL for another form. */
const char *kf_conda_package(kf_pool *pool, const char *name);

#endif
