/* Windows DLLs, executables and COFF objects. */
#ifndef KF_FORMATS_PE_H
#define KF_FORMATS_PE_H

#include "formats/contents.h"
#include "formats/reader.h"

typedef struct kf_pe_section {
    char name[128];
    uint64_t address, offset, size; /* `address` counts from the image's base */
    uint64_t padded_size;
    bool is_code, is_writable;
} kf_pe_section;

typedef struct kf_pe_mapping {
    uint64_t address, offset, size;
} kf_pe_mapping;

typedef struct kf_pe {
    kf_range file;
    uint64_t base, imports_address, exports_address, exports_size;
    bool is_dll;
    uint64_t sections_offset, names_offset;
    size_t section_count;
    bool is_object;
    uint16_t machine;
    kf_pe_mapping mappings[96]; /* the most sections that Windows loads; an object has none */
    size_t mapping_count;
} kf_pe;

/* Whether the first `size` bytes of a file are the start of a PE file, or of a COFF object. */
bool kf_pe_is_at(const uint8_t *bytes, size_t size);
bool kf_coff_is_at(const uint8_t *bytes, size_t size);

kf_status kf_pe_open(kf_range file, kf_pe *pe, kf_error *error);
kf_status kf_pe_section_at(const kf_pe *pe, size_t index, kf_pe_section *section, kf_error *error);

/* Where an address lies in the file; 0 when it does not. */
uint64_t kf_pe_offset_of(const kf_pe *pe, uint64_t address);

kf_status kf_pe_read(kf_range file, kf_contents *contents, kf_error *error);

#endif
