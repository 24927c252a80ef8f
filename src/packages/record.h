/* A Python package's RECORD: a line of CSV for each file, with its path, hash and size. */
#ifndef KF_PACKAGES_RECORD_H
#define KF_PACKAGES_RECORD_H

#include "support/pool.h"

typedef struct kf_record_line {
    /* Absolute, or else from the folder that holds the .dist-info folder. It has forward slashes, no "." and
     * no empty component, and ".." only at its start. */
    const char *path;
    const char *digest; /* "sha256=..."; may be empty */
    uint64_t size;      /* 0 when it is not listed */
    /* In the text: the line's start, what follows the path and its comma, the line's end, and the next line.
     */
    const char *start, *fields, *end, *next;
} kf_record_line;

/* Reads the line at `*text`, or the next that is not empty, and steps over it. False at the end. */
bool kf_record_next(kf_pool *pool, const char **text, kf_record_line *line);

/* Whether the path ends in NAME-VERSION.dist-info/RECORD. */
bool kf_is_record(const char *path);

/* How much of such a path comes before NAME. */
size_t kf_record_site_size(const char *path);

#endif
