/* A zip file on disk. Its directory lets the members be inflated side by side, and lets one that is
 * damaged leave the others readable; libarchive gives neither. */
#ifndef KF_ARCHIVE_ZIP_H
#define KF_ARCHIVE_ZIP_H

#include "archive/member.h"
#include "base/array.h"

enum { KF_ZIP_ENTRY_SIZE = 46 };

typedef struct kf_zip_entry {
    const uint8_t *name; /* not terminated; the entry's fixed fields lie before it */
    size_t name_size;
    uint64_t size, stored_size, offset;
    uint32_t checksum;
    bool deflated, is_link;
} kf_zip_entry;

typedef struct kf_zip_directory {
    const kf_member_visitor *visitor;
    kf_range file;
    kf_view directory;
    uint64_t shift; /* to add to each offset, modulo 2^64, when the file was joined to another */
    uint64_t end;
    KF_ARRAY(kf_zip_entry) members;
    bool has_links;
    bool is_exotic; /* it has encryption, or a method other than deflate */
} kf_zip_directory;

/* Fills a directory whose `file` is set. Free it in any case. */
kf_status kf_zip_list(kf_zip_directory *archive, kf_error *error);
void kf_zip_directory_free(kf_zip_directory *archive);

/* Where a member's bytes are, as they are stored. */
kf_status kf_zip_locate(kf_range file, const kf_zip_entry *entry, kf_range *stored, kf_error *error);

bool kf_is_zip(const kf_stream *stream);

/* Whether a zip file's directory stands near the end of `range`. */
kf_status kf_ends_as_zip(kf_range range, bool *answer, kf_error *error);

/* Steps over a whole directory, if the stream starts with one. */
kf_status kf_skip_zip_directory(kf_stream *stream, bool *skipped, kf_error *error);

/* Also reads one that is a stream, in order. */
kf_archive_reader kf_read_zip;

#endif
