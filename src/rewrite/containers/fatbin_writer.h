#ifndef KF_REWRITE_CONTAINERS_FATBIN_WRITER_H
#define KF_REWRITE_CONTAINERS_FATBIN_WRITER_H

#include "rewrite/plan/plan.h"

/* The fields of an entry's header, by their offsets, and their values. */
enum {
    KF_ENTRY_KIND = 0,
    KF_ENTRY_VERSION = 2,
    KF_ENTRY_HEADER_SIZE = 4,
    KF_ENTRY_PAYLOAD_SIZE = 8,
    KF_ENTRY_COMPRESSED_SIZE = 16,
    KF_ENTRY_DESCRIPTOR = 20,
    KF_ENTRY_CODE_MINOR = 24,
    KF_ENTRY_CODE_MAJOR = 26,
    KF_ENTRY_ARCH = 28,
    KF_ENTRY_FLAGS = 40,
    KF_ENTRY_DECOMPRESSED_SIZE = 56,
};
enum { KF_ENTRY_PTX = 1, KF_ENTRY_CUBIN = 2, KF_ENTRY_LTO = 8 };
enum { KF_FATBIN_ALIGNMENT = 8 };

/* Fills `headers`, which has one range for each image of the module, with the header of the image's entry. A
 * range stays empty where the entry must be kept as it is: one of another kind than the three above, or any
 * entry beside an index, which may refer to the others. */
kf_status kf_fatbin_entry_headers(const kf_plan *plan, size_t module, kf_range *headers, kf_error *error);

/* Adds an entry, after completing its header for this payload. */
void kf_fatbin_add_entry(kf_pieces *entries, uint8_t *header, size_t header_size, kf_payload payload);

/* Fills the module's `content`. */
kf_status kf_fatbin_rebuild(kf_plan *plan, size_t module, kf_error *error);

#endif
