/* NVIDIA's container: a header, then one entry for each image. Each container is one module. */
#ifndef KF_FORMATS_FATBIN_H
#define KF_FORMATS_FATBIN_H

#include "formats/contents.h"
#include "formats/reader.h"

/* The magic number, version 1 and a header size of 16. */
#define KF_FATBIN_SIGNATURE "\x50\xed\x55\xba\x01\x00\x10\x00"
#define KF_FATBIN_MAGIC "\x50\xed\x55\xba"

enum { KF_FATBIN_HEADER_SIZE = 16, KF_FATBIN_ENTRY_SIZE = 64, KF_FATBIN_PAYLOAD_PEEK = 64 };

enum { KF_FATBIN_ALIGNMENT = 8 };

/* The fields of an entry's header, by their offsets. */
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
    KF_ENTRY_IDENTIFIER = 32,
    KF_ENTRY_IDENTIFIER_SIZE = 36,
    KF_ENTRY_FLAGS = 40,
    KF_ENTRY_DECOMPRESSED_SIZE = 56,
};
enum { KF_KIND_PTX = 1, KF_KIND_CUBIN = 2, KF_KIND_LTO = 8, KF_KIND_INDEX = 0x20 };
enum { KF_KIND_TILE = 0x80, KF_KIND_CONCATENATED = 0x100 };
enum {
    KF_FLAG_DEBUG = 0x2,
    KF_FLAGS_OF_HOST_AND_DEBUG = 0x7f,
    KF_FLAG_OTHER_COMPRESSION = 0x1000 | 0x4000,
    KF_FLAG_LZ4 = 0x2000,
    KF_FLAG_ZSTD = 0x8000,
    KF_FLAG_SCRAMBLED = 0x10000,
    KF_FLAG_EXACT = 0x100000,
    KF_FLAG_FAMILY = 0x200000,
    KF_FLAG_MERCURY = 0x1000000,
};

typedef struct kf_fatbin_entry {
    kf_image image; /* its offset counts from the start of the entry */
    uint64_t size;  /* header and payload */
    uint32_t options_descriptor;
} kf_fatbin_entry;

/* Reads KF_FATBIN_ENTRY_SIZE bytes. False unless they are an entry that fits in `room` bytes. */
bool kf_fatbin_parse_entry(const uint8_t *bytes, uint64_t room, kf_fatbin_entry *entry);

/* Adds the container at `*offset` as a module like `model`, and steps past it. After a failure the
 * contents are as before. `entries_seen` may be NULL. */
kf_status kf_fatbin_read(kf_window *window, uint64_t *offset, kf_module model, kf_contents *contents,
                         uint64_t *entries_seen, kf_error *error);

/* Adds every container of a section or file that holds nothing else but padding. */
kf_status kf_fatbin_read_all(kf_range range, kf_module model, kf_contents *contents, kf_error *error);

/* Whether a module's PTX was compiled for a device link. */
kf_status kf_fatbin_has_relocatable_ptx(kf_range file, const kf_module *module, bool *found, kf_error *error);

#endif
