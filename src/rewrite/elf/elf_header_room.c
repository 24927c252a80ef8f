/* The program headers are followed by notes and by the loader's tables. Only headers and dynamic tags refer
 * to those, so they can move out of the way. */
#include "rewrite/elf/elf_layout.h"

enum { DYNAMIC_ENTRY_SIZE = 16, LARGEST_ALIGNMENT = 64 };

/* patchelf adds headers to a library without looking for sections that are listed out of order. In an
 * executable at a fixed address it does look, and makes its own room. */
enum { SPARE_HEADERS = 8 };

static const uint64_t table_tags[] = {KF_DT_HASH,   KF_DT_STRTAB, KF_DT_SYMTAB, KF_DT_GNU_HASH,
                                      KF_DT_VERSYM, KF_DT_VERDEF, KF_DT_VERNEED};

static bool can_move(const kf_host_elf *host, const kf_dynamic *dynamic, const kf_section_header *section) {
    bool is_known = section->type == KF_SHT_NOTE;
    for (size_t i = 0; i < KF_COUNT(table_tags); i++)
        is_known |= kf_dynamic_find(dynamic, table_tags[i]) == section->address;
    for (size_t i = 0; i < host->segments.count; i++)
        is_known |=
            host->segments.items[i].type == KF_PT_INTERP && host->segments.items[i].offset == section->offset;
    return is_known && section->address && section->alignment <= LARGEST_ALIGNMENT;
}

/* The index of the section that stands for the room which moved sections left in an executable; 0 when there
 * is none. Its name is the end of ".interp". */
static size_t find_filler(const kf_host_elf *host) {
    const kf_elf_section *found = kf_elf_find_section(&host->elf, "interp");
    return found && host->elf.header.type == KF_ET_EXEC ? (size_t)(found - host->elf.sections) : 0;
}

static const kf_program_header *loaded_segment_at(const kf_host_elf *host, uint64_t offset) {
    for (size_t i = 0; i < host->segments.count; i++) {
        const kf_program_header *segment = &host->segments.items[i];
        if (segment->type == KF_PT_LOAD && offset - segment->offset < segment->file_size)
            return segment;
    }
    return NULL;
}

static void include(kf_interval *block, kf_interval more) {
    *block = (kf_interval){KF_MIN(block->start, more.start), KF_MAX(block->end, more.end)};
}

/* What must move to free `wanted`: whole sections, and whole segments of notes. False if some of it cannot.
 */
static bool find_block(const kf_host_elf *host, const kf_dynamic *dynamic, kf_interval wanted,
                       kf_interval *block) {
    const kf_program_header *holder = loaded_segment_at(host, host->elf.header.segments_offset);
    const uint64_t section_table = host->elf.header.sections_offset;
    const size_t filler = find_filler(host);
    *block = (kf_interval){UINT64_MAX, 0};
    for (uint64_t end = 0; end != wanted.end;) {
        end = wanted.end;
        for (size_t i = 0; i < host->sections.count; i++) {
            const kf_section_header *section = &host->sections.items[i];
            const kf_interval own = {section->offset, section->offset + section->size};
            if (i == filler || !kf_section_has_bytes(section) || !kf_intervals_overlap(own, wanted))
                continue;
            if (!can_move(host, dynamic, section))
                return false;
            include(block, own);
        }
        for (size_t i = 0; i < host->segments.count; i++) {
            const kf_interval own = kf_segment_interval(&host->segments.items[i]);
            if (&host->segments.items[i] != holder && kf_intervals_overlap(own, wanted))
                include(block, own);
        }
        wanted.end = KF_MAX(wanted.end, block->end);
    }
    return holder && wanted.end <= kf_segment_interval(holder).end && block->start >= wanted.start &&
           (section_table < wanted.start || section_table >= wanted.end);
}

static void patch_tags(kf_elf_layout *layout, const kf_dynamic *dynamic) {
    const kf_host_elf *host = layout->host;
    uint64_t table = 0;
    for (size_t i = 0; i < host->segments.count; i++)
        table = host->segments.items[i].type == KF_PT_DYNAMIC ? host->segments.items[i].offset : table;
    for (size_t i = 0; i < dynamic->count; i++) {
        const uint64_t address = kf_u64(dynamic->table.bytes + i * DYNAMIC_ENTRY_SIZE + 8);
        for (size_t tag = 0; tag < KF_COUNT(table_tags); tag++)
            if (kf_dynamic_tag(dynamic, i) == table_tags[tag] &&
                address - layout->moved_address < layout->moved.end - layout->moved.start)
                kf_patch_with_pointer(&layout->patched, table + i * DYNAMIC_ENTRY_SIZE + 8,
                                      address + layout->moved_by);
    }
}

static void move_headers(kf_elf_layout *layout, kf_interval block, uint64_t offset, uint64_t address) {
    kf_host_elf *host = layout->host;
    const kf_program_header *holder = loaded_segment_at(host, host->elf.header.segments_offset);
    layout->moved = block;
    layout->moved_to = offset;
    layout->moved_address = holder->address + block.start - holder->offset;
    layout->moved_by = address - layout->moved_address;
    for (size_t i = 0; i < host->sections.count; i++) {
        kf_section_header *section = &host->sections.items[i];
        if (kf_section_has_bytes(section) && section->offset >= block.start && section->offset < block.end) {
            section->offset += offset - block.start;
            section->address += layout->moved_by;
        }
    }
    for (size_t i = 0; i < host->segments.count; i++) {
        kf_program_header *segment = &host->segments.items[i];
        if (segment != holder && kf_intervals_overlap(block, kf_segment_interval(segment))) {
            segment->offset += offset - block.start;
            segment->address += layout->moved_by;
            segment->physical_address += layout->moved_by;
        }
    }
}

/* The first offset from `from` on at which the block keeps the alignment of its sections. */
static uint64_t aligned_for(kf_interval block, uint64_t from) {
    return from + (block.start - from) % LARGEST_ALIGNMENT;
}

static bool move_block(kf_elf_layout *layout, kf_interval block) {
    const uint64_t size = block.end - block.start;
    for (size_t i = 0; i < layout->gaps.count; i++) {
        kf_interval *gap = &layout->gaps.items[i];
        const uint64_t offset = aligned_for(block, gap->start);
        if (offset + size + layout->page_size > gap->end)
            continue;
        const kf_program_header *segment = loaded_segment_at(layout->host, offset);
        gap->start = offset + size;
        move_headers(layout, block, offset, segment->address + offset - segment->offset);
        return true;
    }
    if (!layout->appended.size)
        return false;
    const uint64_t distance = aligned_for(block, layout->appended.size);
    kf_pieces_pad_to(&layout->appended, distance);
    kf_pieces_add_range(&layout->appended, layout->patched.file, block.start, size);
    move_headers(layout, block, layout->appended_offset + distance, layout->appended_address + distance);
    return true;
}

/* Given free room after the headers, older versions of patchelf put the writable .dynamic there, though the
 * segment is read-only. A section in the way makes them add a writable segment instead. */
static void fill_spare_room(kf_elf_layout *layout, uint64_t table_end) {
    kf_host_elf *host = layout->host;
    const kf_elf_section *interpreter = kf_elf_find_section(&host->elf, ".interp");
    size_t index = find_filler(host);
    if (!index && interpreter && layout->moved.end > table_end) {
        const uint32_t name = host->sections.items[interpreter - host->elf.sections].name + 1;
        index = host->sections.count;
        KF_APPEND(&host->plan->pool, host->sections,
                  (kf_section_header){name, KF_SHT_PROGBITS, KF_SHF_ALLOC, .alignment = 1});
    }
    if (!index)
        return;
    const kf_program_header *holder = loaded_segment_at(host, host->elf.header.segments_offset);
    kf_section_header *filler = &host->sections.items[index];
    const uint64_t end = layout->moved.end ? layout->moved.end : filler->offset + filler->size;
    filler->offset = table_end;
    filler->address = holder->address + table_end - holder->offset;
    filler->size = end - KF_MIN(end, table_end);
}

kf_status kf_elf_make_header_room(kf_elf_layout *layout, size_t count, bool *done, kf_error *error) {
    const kf_host_elf *host = layout->host;
    const uint64_t table = host->elf.header.segments_offset;
    kf_dynamic dynamic = {0};
    const kf_status status = kf_dynamic_open(&host->elf, &dynamic, error);
    *done = false;
    const size_t most = host->elf.header.type == KF_ET_EXEC ? 0 : SPARE_HEADERS;
    for (size_t spare = most + 1; status == KF_OK && !*done && spare--;) {
        const kf_interval wanted = {table + host->segments.count * sizeof(kf_program_header),
                                    table + (count + spare) * sizeof(kf_program_header)};
        kf_interval block;
        *done = find_block(host, &dynamic, wanted, &block) && (!block.end || move_block(layout, block));
    }
    if (*done)
        patch_tags(layout, &dynamic);
    if (*done && host->elf.header.type == KF_ET_EXEC)
        fill_spare_room(layout, table + count * sizeof(kf_program_header));
    kf_dynamic_close(&dynamic);
    return status;
}
