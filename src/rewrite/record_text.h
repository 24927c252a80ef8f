/* Changes the lines of a Python package's RECORD. */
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

#endif
