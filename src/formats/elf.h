/* The ELF container, little-endian, of either class. Host files, cubins and AMD code objects share it. */
#ifndef KF_FORMATS_ELF_H
#define KF_FORMATS_ELF_H

#include "base/elf_constants.h"
#include "formats/reader.h"

#define KF_ELF_MAGIC "\177ELF"

enum { KF_ELF_HEADER_SIZE = 64 };

typedef struct kf_elf_header {
    bool is_64;
    uint8_t abi_version;
    uint16_t type, machine;
    uint32_t version, flags;
    uint64_t segments_offset, sections_offset;
    uint16_t segment_size, segment_count, section_size, section_count, names_index;
} kf_elf_header;

typedef struct kf_elf_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, offset, size;
} kf_elf_section;

typedef struct kf_elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, size;
} kf_elf_segment;

typedef struct kf_elf {
    kf_range file;
    kf_elf_header header;
    kf_elf_section *sections;
    size_t section_count;
    kf_elf_segment *segments;
    size_t segment_count;
    kf_view names;
} kf_elf;

typedef struct kf_elf_symbol {
    const char *name; /* NULL when it lies outside the table of names */
    uint8_t type, other;
    uint16_t section;
    uint64_t value, size;
} kf_elf_symbol;

typedef struct kf_elf_symbols {
    kf_view table, names;
    size_t count;
    bool is_64;
} kf_elf_symbols;

typedef struct kf_elf_note {
    uint32_t type;
    kf_view description;
} kf_elf_note;

/* Reads KF_ELF_HEADER_SIZE bytes. False unless they start a little-endian ELF file. */
bool kf_elf_parse_header(const uint8_t *bytes, kf_elf_header *header);

/* Reads the header and both tables, and checks that every section lies in the file. Close it even after
 * a failure. */
kf_status kf_elf_open(kf_range file, kf_elf *elf, kf_error *error);

/* The same, with no sections. */
kf_status kf_elf_open_segments(kf_range file, kf_elf *elf, kf_error *error);
void kf_elf_close(kf_elf *elf);

const kf_elf_section *kf_elf_find_section(const kf_elf *elf, const char *name);

/* Views a section's bytes. A NULL section gives an empty view. */
kf_status kf_elf_view(const kf_elf *elf, const kf_elf_section *section, kf_view *view, kf_error *error);

/* Where a loaded address lies in the file. */
bool kf_elf_offset_of(const kf_elf *elf, uint64_t address, uint64_t *offset);

/* The first table of this section type; empty when there is none. Close it even after a failure. */
kf_status kf_elf_symbols_open(const kf_elf *elf, uint32_t type, kf_elf_symbols *symbols, kf_error *error);
kf_elf_symbol kf_elf_symbol_at(const kf_elf_symbols *symbols, size_t index);
void kf_elf_symbols_close(kf_elf_symbols *symbols);

/* Adds a name's length to `total`, and fails past the limit: any number of symbols can share one long name.
 */
kf_status kf_elf_count_name(const kf_elf *elf, const char *name, uint64_t *total, kf_error *error);

/* Steps through the notes in `notes`, from `*at`. False at their end. */
bool kf_elf_next_note(const kf_view *notes, size_t *at, kf_elf_note *note);

#endif
