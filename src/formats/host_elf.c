#include "formats/hosts.h"

#include "base/limits.h"
#include "formats/cudart.h"
#include "formats/dynamic.h"
#include "formats/intermediate.h"
#include "formats/sections.h"
#include "formats/wrappers.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 256, RELOCATION_SIZE = 24 };

static kf_status read_imports(const kf_dynamic *dynamic, kf_contents *contents, kf_error *error) {
    for (size_t i = 0; i < dynamic->count; i++) {
        const uint64_t tag = kf_dynamic_tag(dynamic, i);
        if (tag != KF_DT_NEEDED && tag != KF_DT_SONAME)
            continue;
        char name[NAME_SIZE];
        KF_TRY(kf_dynamic_string(dynamic, i, name, sizeof name, error));
        if (tag == KF_DT_NEEDED) {
            kf_cudart_note_import(name, &contents->info);
            continue;
        }
        contents->info.soname = kf_contents_keep_string(contents, name);
        if (!contents->info.soname)
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

static bool may_hide_fatbins(const kf_elf_section *section) {
    return section->type == KF_SHT_PROGBITS && (section->flags & KF_SHF_ALLOC) &&
           !(section->flags & KF_SHF_EXECINSTR) && strncmp(section->name, ".eh_frame", 9) != 0 &&
           strncmp(section->name, ".gcc_except_table", 17) != 0;
}

static kf_status read_sections(const kf_elf *elf, kf_section_walk *walk, kf_error *error) {
    for (size_t i = 0; i < elf->section_count; i++)
        kf_section_announce(walk, elf->sections[i].name);
    for (size_t i = 0; i < elf->section_count; i++) {
        const kf_elf_section *section = &elf->sections[i];
        const kf_range bytes = {elf->file.source, elf->file.offset + section->offset, section->size};
        const bool has_bytes = section->type != 0 && section->type != KF_SHT_NOBITS;
        char name[NAME_SIZE] = {0};
        memcpy(name, section->name, strnlen(section->name, sizeof name - 1));
        if (has_bytes && (kf_section_is_device_code(name) || may_hide_fatbins(section)))
            KF_TRY(kf_section_read(walk, name, bytes, error));
    }
    return KF_OK;
}

static kf_status read_segments(const kf_elf *elf, kf_section_walk *walk, kf_error *error) {
    if (elf->segment_count == 0)
        return KF_DAMAGED(error, "it has neither section headers nor program headers");
    uint64_t read_to = 0;
    for (size_t i = 0; i < elf->segment_count; i++) {
        const kf_elf_segment *segment = &elf->segments[i];
        kf_range bytes;
        if (segment->type != KF_PT_LOAD || segment->size == 0)
            continue;
        KF_TRY(kf_slice(elf->file, segment->offset, segment->size, "a segment", &bytes, error));
        read_to = KF_MAX(read_to, segment->offset + segment->size);
    }
    /* Code and constants often share a segment, so search them all. */
    const kf_range loaded = {elf->file.source, elf->file.offset, read_to};
    KF_TRY(kf_wrappers_find(loaded, &walk->wrappers, error));
    return kf_unnamed_search(loaded, walk->contents, error);
}

static int compare_to_wrapper(const void *offset, const void *wrapper) {
    const uint64_t a = *(const uint64_t *)offset;
    const uint64_t b = ((const kf_wrapper *)wrapper)->offset + KF_WRAPPER_POINTER;
    return (a > b) - (a < b);
}

/* lld leaves a pointer zero, and states it only as the addend of its relocation. */
static kf_status relocate_wrappers(const kf_dynamic *dynamic, kf_wrappers *wrappers, kf_error *error) {
    const kf_elf *elf = dynamic->elf;
    const uint64_t size = kf_dynamic_find(dynamic, KF_DT_RELASZ);
    uint64_t start;
    if (!elf->header.is_64 || !kf_elf_offset_of(elf, kf_dynamic_find(dynamic, KF_DT_RELA), &start))
        return KF_OK;
    kf_window window = {.range = elf->file};
    kf_status status = KF_OK;
    for (uint64_t at = 0; status == KF_OK && size - at >= RELOCATION_SIZE; at += RELOCATION_SIZE) {
        kf_view view;
        uint64_t offset;
        status =
            kf_window_at(&window, start + at, RELOCATION_SIZE, KF_WINDOW_SIZE, "a relocation", &view, error);
        if (status != KF_OK || !kf_elf_offset_of(elf, kf_u64(view.bytes), &offset))
            continue;
        offset += elf->file.offset;
        kf_wrapper *wrapper =
            bsearch(&offset, wrappers->items, wrappers->count, sizeof *wrapper, compare_to_wrapper);
        if (wrapper)
            wrapper->pointer = kf_u64(view.bytes + 16);
    }
    kf_window_close(&window);
    return status;
}

static kf_status follow_wrappers(const kf_dynamic *dynamic, kf_wrappers *wrappers, kf_error *error) {
    const kf_elf *elf = dynamic->elf;
    if (wrappers->count && elf->segment_count > KF_MAX_SEGMENTS)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d segments", KF_MAX_SEGMENTS);
    bool lacks_pointer = false;
    for (size_t i = 0; i < wrappers->count; i++)
        lacks_pointer |= !wrappers->items[i].pointer && (wrappers->items[i].linked || !elf->section_count);
    if (lacks_pointer)
        KF_TRY(relocate_wrappers(dynamic, wrappers, error));
    for (size_t i = 0; i < wrappers->count; i++) {
        kf_wrapper *wrapper = &wrappers->items[i];
        if (wrapper->pointer && kf_elf_offset_of(elf, wrapper->pointer, &wrapper->fatbin))
            wrapper->fatbin += elf->file.offset;
    }
    return KF_OK;
}

static kf_status read_contents(const kf_dynamic *dynamic, kf_section_walk *walk, kf_error *error) {
    kf_contents *contents = walk->contents;
    kf_wrappers *wrappers = &walk->wrappers;
    const kf_elf *elf = dynamic->elf;
    const bool has_names = elf->section_count && elf->names.size;
    contents->processor = kf_processor_of_machine(elf->header.machine);
    KF_TRY(read_imports(dynamic, contents, error));
    KF_TRY((has_names ? read_sections : read_segments)(elf, walk, error));
    KF_TRY(kf_section_walk_finish(walk, error));
    if (elf->header.type == KF_ET_REL && contents->modules.count == 0)
        KF_TRY(kf_refuse_gcc_lto(elf, error));
    KF_TRY(follow_wrappers(dynamic, wrappers, error));
    if (!has_names)
        KF_TRY(kf_unnamed_find_roles(elf->file, wrappers, contents, error));
    kf_wrappers_assign_roles(wrappers, contents);
    return KF_OK;
}

kf_status kf_host_elf_read(kf_range file, kf_contents *contents, kf_error *error) {
    kf_elf elf;
    kf_dynamic dynamic = {0};
    kf_section_walk walk = {.contents = contents, .unread = file.size};
    kf_status status = kf_elf_open(file, &elf, error);
    if (status == KF_OK)
        status = kf_dynamic_open(&elf, &dynamic, error);
    if (status == KF_OK)
        status = read_contents(&dynamic, &walk, error);
    free(walk.wrappers.items);
    kf_dynamic_close(&dynamic);
    kf_elf_close(&elf);
    return status;
}
