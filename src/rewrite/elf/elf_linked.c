#include "rewrite/elf/elf_layout.h"

#include <string.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 64 * 1024, MAX_SECTION_PARTS = 8, TABLE_ALIGNMENT = 8 };

/* Linkers once aligned segments to 2 MiB, which no loader needs unless a section does. */
static kf_status measure(kf_elf_layout *layout, kf_error *error) {
    const kf_host_elf *host = layout->host;
    uint64_t largest = SMALLEST_PAGE;
    uint64_t last_address = 0;
    for (size_t i = 0; i < host->segments.count; i++) {
        const kf_program_header *segment = &host->segments.items[i];
        if (segment->type != KF_PT_LOAD)
            continue;
        if (segment->memory_size < segment->file_size || (segment->address | segment->memory_size) >> 48)
            return KF_REFUSE(error, "one of its segments cannot be loaded");
        largest = KF_MAX(largest, segment->alignment);
        last_address = KF_MAX(last_address, segment->address + segment->memory_size);
    }
    layout->page_size = KF_MIN(largest, LARGEST_PAGE);
    for (size_t i = 0; i < host->sections.count; i++)
        layout->page_size = KF_MAX(layout->page_size, KF_MIN(largest, host->sections.items[i].alignment));
    if (!last_address || layout->page_size & (layout->page_size - 1) || layout->page_size >> 32 ||
        host->sections.count + host->packings.count * MAX_SECTION_PARTS >= KF_SHN_LORESERVE)
        return KF_REFUSE(error, "its segments or sections are laid out in an unusual way");
    const uint64_t table = host->elf.header.sections_offset;
    const bool table_is_last =
        table + host->sections.count * sizeof(kf_section_header) == host->elf.file.size;
    layout->input_end = table_is_last ? table : host->elf.file.size;
    layout->appended_offset = kf_align(layout->input_end, layout->page_size);
    layout->appended_address = kf_align(last_address, layout->page_size);
    return KF_OK;
}

static void place_section(kf_section_header *section, uint64_t offset, uint64_t size) {
    section->address += offset - section->offset;
    section->offset = offset;
    section->size = size;
}

/* cuobjdump reads only the first section of a name. So the movable modules go next to a fixed one, and a
 * single section can hold both. */
static uint64_t distance_of_content(const kf_plan *plan, const kf_packing *packing) {
    for (size_t i = packing->first; i < packing->first_left_over; i++)
        if (plan->modules[i].freedom != KF_MOVABLE)
            return 0;
    if (packing->first_left_over == packing->end)
        return 0;
    const uint64_t fixed = plan->modules[packing->first_left_over].offset - packing->offset;
    return (fixed - packing->content.size) / packing->alignment * packing->alignment;
}

/* Adds the fixed modules that the content does not hold. One that lies far from the rest gets a section
 * header of its own, so that what is between can be cut out. */
static void add_left_over(kf_elf_layout *layout, const kf_packing *packing, kf_section_header old,
                          bool has_moved_away, kf_pieces *bytes) {
    kf_host_elf *host = layout->host;
    size_t current = has_moved_away ? SIZE_MAX : packing->section;
    for (size_t i = packing->first_left_over, parts = 0; i < packing->end; i++) {
        const kf_module_plan *module = &host->plan->modules[i];
        if (module->freedom == KF_MOVABLE)
            continue;
        const uint64_t distance = module->offset - packing->offset;
        if (current == SIZE_MAX ||
            (distance - bytes->size >= 2 * layout->page_size && parts < MAX_SECTION_PARTS)) {
            current = host->sections.count;
            parts++;
            KF_APPEND(&host->plan->pool, host->sections, old);
            place_section(&host->sections.items[current], module->offset, 0);
        }
        kf_pieces_pad_to(bytes, distance);
        kf_pieces_add_all(bytes, &module->content);
        kf_pieces_pad_to(bytes, distance + module->size);
        host->sections.items[current].size =
            module->offset + module->size - host->sections.items[current].offset;
    }
}

/* Replaces the packing's content with all that is to lie in the section's old place. */
static kf_status repack(kf_elf_layout *layout, kf_packing *packing, kf_error *error) {
    kf_plan *plan = layout->host->plan;
    kf_section_header *section = &layout->host->sections.items[packing->section];
    const kf_section_header old = *section;
    KF_TRY(kf_pack(plan, packing, true, error));
    const bool moves_away = packing->content.size > packing->size;
    if (moves_away && (section->flags & KF_SHF_WRITE))
        return KF_REFUSE(error, "its device code is in a writable section");
    kf_pieces bytes = {0};
    kf_pieces *holder = moves_away ? &layout->appended : &bytes;
    if (moves_away) {
        KF_TRY(kf_pack(plan, packing, false, error));
        kf_pieces_pad_to(holder, kf_align(holder->size, KF_MAX(packing->alignment,
                                                               KF_MIN(old.alignment, layout->page_size))));
        section->offset = layout->appended_offset;
        section->address = layout->appended_address;
    } else {
        kf_pieces_pad_to(holder, distance_of_content(plan, packing));
    }
    place_section(section, section->offset + holder->size, packing->content.size);
    kf_pieces_add_all(holder, &packing->content);
    for (size_t i = packing->first; i < packing->end; i++)
        plan->modules[i].new_offset = kf_packing_holds(plan, packing, i)
                                          ? section->offset + plan->modules[i].new_offset
                                          : plan->modules[i].offset;
    add_left_over(layout, packing, old, moves_away, &bytes);
    kf_pieces_free(&packing->content);
    packing->content = bytes;
    return KF_OK;
}

static uint64_t address_of(const kf_host_elf *host, size_t module) {
    const kf_packing *packing = host->packings.items;
    while (module < packing->first || module >= packing->end)
        packing++;
    const kf_section_header *section = &host->sections.items[packing->section];
    return section->address + host->plan->modules[module].new_offset - section->offset;
}

static void move_symbol(const kf_elf_layout *layout, kf_symbol_entry *symbol) {
    const kf_host_elf *host = layout->host;
    const kf_packing *packing = kf_packing_of_section(host, symbol->section);
    if (!symbol->section || symbol->section >= host->elf.section_count)
        return;
    const uint64_t old_address = host->elf.sections[symbol->section].address;
    const size_t module =
        packing ? kf_packing_module_at(host->plan, packing, symbol->value - old_address) : SIZE_MAX;
    if (module == SIZE_MAX || kf_is_section_symbol(symbol)) {
        symbol->value += host->sections.items[symbol->section].address - old_address;
    } else if (host->plan->modules[module].freedom == KF_MOVABLE) {
        symbol->value = address_of(host, module);
        symbol->size = symbol->size ? host->plan->modules[module].content.size : 0;
    }
}

/* Only debuggers read these. A table can take hundreds of MiB, so each changed symbol is a patch of its own.
 */
static kf_status patch_symbols(kf_elf_layout *layout, const kf_section_header *table, kf_error *error) {
    kf_window window = {.range = layout->patched.file};
    kf_status status = KF_OK;
    kf_symbol_entry symbol;
    for (uint64_t at = table->offset; status == KF_OK && at + sizeof symbol <= table->offset + table->size;
         at += sizeof symbol) {
        kf_view view;
        status = kf_window_at(&window, at, sizeof symbol, KF_WINDOW_SIZE, "a symbol", &view, error);
        if (status != KF_OK)
            break;
        memcpy(&symbol, view.bytes, sizeof symbol);
        move_symbol(layout, &symbol);
        if (memcmp(&symbol, view.bytes, sizeof symbol) != 0)
            kf_patch_with_copy(&layout->patched, at, &symbol, sizeof symbol);
    }
    kf_window_close(&window);
    return status;
}

static kf_status patch_references(kf_elf_layout *layout, kf_error *error) {
    const kf_host_elf *host = layout->host;
    for (size_t i = 0; i < host->pointers.count; i++)
        if (host->plan->modules[host->pointers.items[i].module].freedom == KF_MOVABLE)
            kf_patch_with_pointer(&layout->patched, host->pointers.items[i].offset,
                                  address_of(host, host->pointers.items[i].module));
    for (size_t i = 0; i < host->sections.count; i++)
        if (host->sections.items[i].type == KF_SHT_SYMTAB)
            return patch_symbols(layout, &host->sections.items[i], error);
    return KF_OK;
}

/* The moved tables may lie in a section's old place, which is why this comes after the move. */
static void patch_device_code(kf_elf_layout *layout) {
    const kf_host_elf *host = layout->host;
    const uint64_t moved_size = layout->moved.end - layout->moved.start;
    const kf_interval tables = {layout->moved_to, layout->moved_to + moved_size};
    if (moved_size && tables.start < layout->input_end)
        kf_patch_with_piece(&layout->patched, tables.start,
                            (kf_piece){.range = {host->elf.file.source, layout->moved.start, moved_size}});
    for (size_t p = 0; p < host->packings.count; p++) {
        const kf_packing *packing = &host->packings.items[p];
        if (kf_packing_changes(host->plan, packing))
            kf_patch_around(&layout->patched, packing->offset, packing->size, &packing->content, tables.start,
                            tables.end);
    }
}

/* No loader needs a segment of notes, and the notes keep their sections. */
static bool drop_note_segments(kf_host_elf *host, size_t wanted) {
    size_t count = 0;
    for (size_t i = 0; i < host->segments.count; i++)
        count += host->segments.items[i].type == KF_PT_NOTE;
    if (count < wanted)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < host->segments.count; i++)
        if (wanted && host->segments.items[i].type == KF_PT_NOTE)
            wanted--;
        else
            host->segments.items[kept++] = host->segments.items[i];
    host->segments.count = kept;
    return true;
}

/* A gap for which there is no header stays in the file as zeros. */
static kf_status plan_segments(kf_elf_layout *layout, kf_error *error) {
    kf_elf_find_gaps(layout);
    for (;; layout->gaps.count--) {
        const size_t added = layout->gaps.count + (layout->appended.size > 0);
        bool has_room = true;
        if (added)
            KF_TRY(kf_elf_make_header_room(layout, layout->host->segments.count + added, &has_room, error));
        if (has_room || drop_note_segments(layout->host, added))
            return KF_OK;
        if (!layout->gaps.count)
            return KF_REFUSE(error, "it has no room for another segment");
    }
}

static kf_status patch_headers(kf_elf_layout *layout, uint64_t sections_offset, kf_error *error) {
    kf_host_elf *host = layout->host;
    const uint64_t table = host->elf.header.segments_offset;
    const uint64_t old_end =
        KF_MAX(table + host->segments.count * sizeof(kf_program_header), layout->moved.end);
    kf_elf_rebuild_segments(layout);
    const uint64_t size = host->segments.count * sizeof(kf_program_header);
    kf_patch_with_bytes(&layout->patched, table, host->segments.items, size);
    kf_patch_with_piece(&layout->patched, table + size,
                        (kf_piece){.range.size = old_end - KF_MIN(old_end, table + size)});
    uint8_t *header;
    KF_TRY(kf_host_elf_copy(host, 0, KF_ELF_HEADER_SIZE, &header, error));
    kf_put(header + KF_ELF_SEGMENTS_OFFSET, kf_elf_offset_after_cuts(layout, table), 8);
    kf_put(header + KF_ELF_SECTIONS_OFFSET, sections_offset, 8);
    kf_put(header + KF_ELF_SEGMENT_COUNT, host->segments.count, 2);
    kf_put(header + KF_ELF_SECTION_COUNT, host->sections.count, 2);
    kf_patch_with_bytes(&layout->patched, 0, header, KF_ELF_HEADER_SIZE);
    for (size_t i = 0; i < host->sections.count; i++)
        host->sections.items[i].offset = kf_elf_offset_after_cuts(layout, host->sections.items[i].offset);
    return KF_OK;
}

static kf_status lay_out(kf_elf_layout *layout, kf_pieces *output, kf_error *error) {
    kf_host_elf *host = layout->host;
    kf_plan *plan = host->plan;
    KF_TRY(measure(layout, error));
    for (size_t i = 0; i < host->packings.count; i++)
        if (kf_packing_changes(plan, &host->packings.items[i]))
            KF_TRY(repack(layout, &host->packings.items[i], error));
    KF_TRY(plan_segments(layout, error));
    patch_device_code(layout);
    KF_TRY(kf_plan_patch_all(plan, KF_IN_DATA, &layout->patched, error));
    KF_TRY(patch_references(layout, error));

    const uint64_t end =
        layout->appended.size ? layout->appended_offset + layout->appended.size : layout->input_end;
    const uint64_t table_size = host->sections.count * sizeof(kf_section_header);
    const bool table_stays =
        layout->input_end == plan->file.size && host->sections.count == host->elf.section_count;
    const uint64_t table = kf_elf_offset_after_cuts(layout, table_stays ? host->elf.header.sections_offset
                                                                        : kf_align(end, TABLE_ALIGNMENT));
    KF_TRY(patch_headers(layout, table, error));
    if (table_stays)
        kf_patch_with_bytes(&layout->patched, host->elf.header.sections_offset, host->sections.items,
                            table_size);
    KF_TRY(kf_patched_finish(&layout->patched, error));

    uint64_t copied = 0;
    for (size_t i = 0; i < layout->gaps.count; copied = layout->gaps.items[i++].end) {
        kf_pieces_add_patched(output, &layout->patched, copied, layout->gaps.items[i].start);
        kf_pieces_pad_to(output, kf_elf_offset_after_cuts(layout, layout->gaps.items[i].end));
    }
    kf_pieces_add_patched(output, &layout->patched, copied, layout->input_end);
    if (layout->appended.size)
        kf_pieces_pad_to(output, kf_elf_offset_after_cuts(layout, layout->appended_offset));
    kf_pieces_add_all(output, &layout->appended);
    if (!table_stays) {
        kf_pieces_pad_to(output, table);
        kf_pieces_add_bytes(output, host->sections.items, table_size);
    }
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        plan->modules[i].new_offset = kf_elf_offset_after_cuts(layout, plan->modules[i].new_offset);
    return KF_OK;
}

kf_status kf_linked_lay_out(kf_host_elf *host, kf_pieces *output, kf_error *error) {
    kf_elf_layout layout = {.host = host, .patched = {&host->plan->pool, .file = host->plan->file}};
    const kf_status status = lay_out(&layout, output, error);
    kf_pieces_free(&layout.appended);
    return status;
}
