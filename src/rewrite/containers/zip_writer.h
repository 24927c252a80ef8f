/* Writes a zip file from the members of another. The bytes depend on nothing but those members. */
#ifndef KF_REWRITE_CONTAINERS_ZIP_WRITER_H
#define KF_REWRITE_CONTAINERS_ZIP_WRITER_H

#include "archive/zip.h"
#include "rewrite/scratch.h"

typedef struct kf_zip_member {
    kf_zip_entry entry; /* its offset is not used */
    kf_pieces stored;
    const char *name;
} kf_zip_member;

/* Lists a zip file, and refuses one that could not be written again. Free the directory in any case. */
kf_status kf_zip_open(kf_range file, kf_zip_directory *directory, kf_error *error);

/* A member as it is stored. Free its pieces in any case. */
kf_status kf_zip_take_member(kf_pool *pool, const kf_zip_directory *directory, size_t index,
                             kf_zip_member *member, kf_error *error);

typedef kf_status kf_zip_visitor(void *context, const kf_member *member, kf_error *error);

/* Visits the members on all cores. */
kf_status kf_zip_read_members(kf_range file, kf_workers *workers, kf_zip_visitor *visit, void *context,
                              kf_error *error);

/* Gives a member new contents, deflated on all cores if it was deflated. */
kf_status kf_zip_replace(kf_zip_member *member, kf_range contents, kf_workers *workers, kf_scratch *scratch,
                         kf_error *error);

/* For a dry run: gives it as many zeros as those would take. Of large contents, only samples are deflated. */
kf_status kf_zip_estimate(kf_zip_member *member, kf_range contents, kf_workers *workers, kf_error *error);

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
