/* Writes a zip file from the members of another. The bytes depend on nothing but those members. */
#ifndef KF_REWRITE_CONTAINERS_ZIP_WRITER_H
#define KF_REWRITE_CONTAINERS_ZIP_WRITER_H

#include "archive/zip.h"
#include "rewrite/scratch.h"

typedef struct kf_zip_member {
    kf_zip_entry entry; /* its offset is not used */
    kf_pieces stored;
} kf_zip_member;

/* Gives a member new contents, deflated on all cores if it was deflated. */
kf_status kf_zip_replace(kf_zip_member *member, kf_range contents, kf_workers *workers, kf_scratch *scratch,
                         kf_error *error);

typedef struct kf_zip_writer {
    kf_pieces output, directory;
    uint64_t count;
    kf_pool pool;
} kf_zip_writer;

/* Times, modes and flags are taken over; comments and extra fields are not. */
void kf_zip_add(kf_zip_writer *writer, const kf_zip_member *member);
void kf_zip_end(kf_zip_writer *writer);
void kf_zip_writer_free(kf_zip_writer *writer);

#endif
