#include "formats/elf.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

/* Reads the fields of a record in order. Addresses, offsets and sizes are as wide as the class. */
typedef struct fields {
    const uint8_t *next;
    bool is_64;
} fields;

static uint16_t next_u16(fields *record) {
    record->next += 2;
    return kf_u16(record->next - 2);
}

static uint32_t next_u32(fields *record) {
    record->next += 4;
    return kf_u32(record->next - 4);
}

static uint64_t next_word(fields *record) {
    const uint64_t low = next_u32(record);
    return record->is_64 ? low | (uint64_t)next_u32(record) << 32 : low;
}

bool kf_elf_parse_header(const uint8_t *bytes, kf_elf_header *header) {
    if (memcmp(bytes, KF_ELF_MAGIC, 4) != 0 || (bytes[4] != 1 && bytes[4] != 2) || bytes[5] != 1)
        return false;
    fields record = {bytes + 16, bytes[4] == 2};
    header->is_64 = record.is_64;
    header->abi_version = bytes[8];
    header->type = next_u16(&record);
    header->machine = next_u16(&record);
    header->version = next_u32(&record);
    next_word(&record); /* the entry point */
    header->segments_offset = next_word(&record);
    header->sections_offset = next_word(&record);
    header->flags = next_u32(&record);
    next_u16(&record); /* this header's size */
    header->segment_size = next_u16(&record);
    header->segment_count = next_u16(&record);
    header->section_size = next_u16(&record);
    header->section_count = next_u16(&record);
    header->names_index = next_u16(&record);
    return true;
}

static kf_elf_section parse_section(const uint8_t *bytes, bool is_64) {
    fields record = {bytes + 4, is_64};
    kf_elf_section section = {.name = ""};
    section.type = next_u32(&record);
    section.flags = next_word(&record);
    section.address = next_word(&record);
    section.offset = next_word(&record);
    section.size = next_word(&record);
    section.link = next_u32(&record);
    section.info = next_u32(&record);
    return section;
}

static kf_elf_segment parse_segment(const uint8_t *bytes, bool is_64) {
    fields record = {bytes, is_64};
    kf_elf_segment segment = {.type = next_u32(&record)};
    segment.flags = is_64 ? next_u32(&record) : kf_u32(bytes + 24);
    segment.offset = next_word(&record);
    segment.address = next_word(&record);
    next_word(&record); /* the physical address */
    segment.size = next_word(&record);
    return segment;
}

/* Ends the view at its last NUL, so that no look-up has to search for one. */
static kf_status view_names(const kf_elf *elf, const kf_elf_section *section, kf_view *view,
                            kf_error *error) {
    KF_TRY(kf_elf_view(elf, section, view, error));
    while (view->size && view->bytes[view->size - 1])
        view->size--;
    return KF_OK;
}

kf_status kf_elf_open_segments(kf_range file, kf_elf *elf, kf_error *error) {
    *elf = (kf_elf){.file = file};
    uint8_t bytes[KF_ELF_HEADER_SIZE];
    KF_TRY(kf_read(file, 0, bytes, sizeof bytes, "the ELF header", error));
    if (!kf_elf_parse_header(bytes, &elf->header))
        return KF_DAMAGED(error, "an ELF header is not valid");
    const kf_elf_header *header = &elf->header;
    if (header->segment_count == 0 || header->segments_offset == 0)
        return KF_OK;
    if (header->segment_size != (header->is_64 ? 56 : 32))
        return KF_DAMAGED(error, "the program headers have the wrong size");
    kf_view table;
    KF_TRY(kf_view_open(file, header->segments_offset, (uint64_t)header->segment_count * header->segment_size,
                        "the program headers", &table, error));
    elf->segments = calloc(header->segment_count, sizeof *elf->segments);
    elf->segment_count = elf->segments ? header->segment_count : 0;
    for (size_t i = 0; i < elf->segment_count; i++)
        elf->segments[i] = parse_segment(table.bytes + i * header->segment_size, header->is_64);
    kf_view_close(&table);
    return elf->segments ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status parse_sections(kf_elf *elf, const kf_view *table, size_t names_index, kf_error *error) {
    const size_t size = elf->header.section_size;
    /* Device files have sections of their own types that state a size and take no space. */
    const bool is_host = elf->header.machine != KF_EM_CUDA;
    if (names_index >= elf->section_count)
        return KF_DAMAGED(error, "the section names are said to be in a section that does not exist");
    const kf_elf_section names = parse_section(table->bytes + names_index * size, elf->header.is_64);
    KF_TRY(view_names(elf, names_index ? &names : NULL, &elf->names, error));
    for (size_t i = 0; i < elf->section_count; i++) {
        kf_elf_section *section = &elf->sections[i];
        *section = parse_section(table->bytes + i * size, elf->header.is_64);
        if (names_index)
            section->name = kf_view_string(&elf->names, kf_u32(table->bytes + i * size));
        if (!section->name)
            return KF_DAMAGED(error, "the name of section %zu lies outside the table of names", i);
        kf_range unused;
        if (section->type != 0 && section->type != KF_SHT_NOBITS && is_host)
            KF_TRY(kf_slice(elf->file, section->offset, section->size, "a section", &unused, error));
    }
    return KF_OK;
}

kf_status kf_elf_open(kf_range file, kf_elf *elf, kf_error *error) {
    KF_TRY(kf_elf_open_segments(file, elf, error));
    const kf_elf_header *header = &elf->header;
    if (header->sections_offset == 0)
        return KF_OK;
    if (header->section_size != (header->is_64 ? 64 : 40))
        return header->section_count ? KF_DAMAGED(error, "the section headers have the wrong size") : KF_OK;
    /* Counts too large for the file's header stand in the first section's. */
    uint8_t bytes[64];
    KF_TRY(kf_read(file, header->sections_offset, bytes, header->section_size, "the section headers", error));
    const kf_elf_section first = parse_section(bytes, header->is_64);
    const uint64_t count = header->section_count ? header->section_count : first.size;
    if (count == 0)
        return KF_OK;
    if (count > KF_MAX_TABLE_BYTES / header->section_size)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its section headers are past the limit for one table");
    kf_view table;
    KF_TRY(kf_view_open(file, header->sections_offset, count * header->section_size, "the section headers",
                        &table, error));
    elf->sections = calloc((size_t)count, sizeof *elf->sections);
    elf->section_count = elf->sections ? (size_t)count : 0;
    const size_t names_index = header->names_index == KF_SHN_XINDEX ? first.link : header->names_index;
    const kf_status status =
        elf->sections ? parse_sections(elf, &table, names_index, error) : KF_FAIL_MEMORY(error);
    kf_view_close(&table);
    if (status != KF_OK)
        elf->section_count = 0;
    return status;
}

void kf_elf_close(kf_elf *elf) {
    free(elf->sections);
    free(elf->segments);
    kf_view_close(&elf->names);
    *elf = (kf_elf){0};
}

const kf_elf_section *kf_elf_find_section(const kf_elf *elf, const char *name) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (strcmp(elf->sections[i].name, name) == 0)
            return &elf->sections[i];
    return NULL;
}

kf_status kf_elf_view(const kf_elf *elf, const kf_elf_section *section, kf_view *view, kf_error *error) {
    *view = (kf_view){0};
    if (!section || section->type == KF_SHT_NOBITS)
        return KF_OK;
    return kf_view_open(elf->file, section->offset, section->size, "a section", view, error);
}

bool kf_elf_offset_of(const kf_elf *elf, uint64_t address, uint64_t *offset) {
    for (size_t i = 0; i < elf->segment_count; i++) {
        const kf_elf_segment *segment = &elf->segments[i];
        if (segment->type == KF_PT_LOAD && address - segment->address < segment->size) {
            *offset = segment->offset + (address - segment->address);
            return true;
        }
    }
    return false;
}

kf_status kf_elf_symbols_open(const kf_elf *elf, uint32_t type, kf_elf_symbols *symbols, kf_error *error) {
    *symbols = (kf_elf_symbols){.is_64 = elf->header.is_64};
    for (size_t i = 0; i < elf->section_count; i++) {
        const kf_elf_section *table = &elf->sections[i];
        if (table->type != type)
            continue;
        if (table->link >= elf->section_count)
            return KF_DAMAGED(error, "a symbol table has no names");
        KF_TRY(kf_elf_view(elf, table, &symbols->table, error));
        KF_TRY(view_names(elf, &elf->sections[table->link], &symbols->names, error));
        symbols->count = symbols->table.size / (symbols->is_64 ? 24 : 16);
        break;
    }
    return KF_OK;
}

kf_elf_symbol kf_elf_symbol_at(const kf_elf_symbols *symbols, size_t index) {
    const uint8_t *bytes = symbols->table.bytes + index * (symbols->is_64 ? 24 : 16);
    const uint8_t *kind = bytes + (symbols->is_64 ? 4 : 12);
    fields extent = {bytes + (symbols->is_64 ? 8 : 4), symbols->is_64};
    kf_elf_symbol symbol = {kf_view_string(&symbols->names, kf_u32(bytes)),
                            kind[0] & 0xf,
                            kind[1],
                            kf_u16(kind + 2),
                            next_word(&extent),
                            0};
    symbol.size = next_word(&extent);
    return symbol;
}

kf_status kf_elf_count_name(const kf_elf *elf, const char *name, uint64_t *total, kf_error *error) {
    *total += strlen(name);
    return *total <= KF_MAX_NAME_SHARING * elf->file.size
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_LIMIT, "an image's kernel names are past the limit for its size");
}

void kf_elf_symbols_close(kf_elf_symbols *symbols) {
    kf_view_close(&symbols->table);
    kf_view_close(&symbols->names);
}

bool kf_elf_next_note(const kf_view *notes, size_t *at, kf_elf_note *note) {
    if (*at + 12 > notes->size)
        return false;
    const uint8_t *header = notes->bytes + *at;
    const uint64_t start = *at + 12 + kf_align(kf_u32(header), 4);
    const uint32_t size = kf_u32(header + 4);
    if (start + size > notes->size)
        return false;
    *note = (kf_elf_note){kf_u32(header + 8), {notes->bytes + start, size, NULL}};
    *at = (size_t)kf_align(start + size, 4);
    return true;
}
