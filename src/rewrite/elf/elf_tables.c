#include "rewrite/elf/elf_tables.h"

#include "base/limits.h"

#include <string.h>

enum { MAX_PACKINGS = 64, MAX_TRAILING_ZEROS = 64 * 1024 };

static bool is_packed_section(const char *name) {
    return strcmp(name, KF_NV_FATBIN) == 0 || strcmp(name, KF_NV_RELFATBIN) == 0 ||
           strcmp(name, KF_HIP_FATBIN) == 0;
}

static kf_status read_tables(kf_host_elf *host, kf_error *error) {
    const kf_elf *elf = &host->elf;
    const kf_elf_header *header = &elf->header;
    if (!header->is_64 || (header->machine != KF_EM_X86_64 && header->machine != KF_EM_AARCH64))
        return KF_REFUSE(error, "it is neither for x86-64 nor for AArch64");
    if (header->type < KF_ET_REL || header->type > KF_ET_DYN)
        return KF_REFUSE(error, "it is no library, executable or object");
    if (!elf->section_count || !elf->names.size)
        return KF_REFUSE(error, "it has no section headers");
    if (header->section_size != sizeof(kf_section_header) ||
        (elf->segment_count && header->segment_size != sizeof(kf_program_header)))
        return KF_REFUSE(error, "its headers have an unusual size");
    if (elf->segment_count > KF_MAX_SEGMENTS)
        return KF_REFUSE(error, "it has more than the limit of %d segments", KF_MAX_SEGMENTS);
    kf_pool *pool = &host->plan->pool;
    host->sections.items = kf_pool_allocate(pool, elf->section_count * sizeof(kf_section_header));
    host->segments.items = kf_pool_allocate(pool, elf->segment_count * sizeof(kf_program_header));
    host->sections.count = host->sections.capacity = elf->section_count;
    host->segments.count = host->segments.capacity = elf->segment_count;
    KF_TRY(kf_read(elf->file, header->sections_offset, host->sections.items,
                   elf->section_count * sizeof(kf_section_header), "the section headers", error));
    return kf_read(elf->file, elf->segment_count ? header->segments_offset : 0, host->segments.items,
                   elf->segment_count * sizeof(kf_program_header), "the program headers", error);
}

/* Installers and self-extracting programs append data, and find it again by its offset. */
static kf_status refuse_appended_data(const kf_host_elf *host, kf_error *error) {
    const kf_range file = host->elf.file;
    uint64_t end = host->elf.header.sections_offset + host->sections.count * sizeof(kf_section_header);
    for (size_t i = 0; i < host->sections.count; i++)
        if (kf_section_has_bytes(&host->sections.items[i]))
            end = KF_MAX(end, host->sections.items[i].offset + host->sections.items[i].size);
    for (size_t i = 0; i < host->segments.count; i++) {
        const kf_program_header *segment = &host->segments.items[i];
        if (segment->file_size && !kf_range_holds(file, segment->offset, segment->file_size))
            return KF_DAMAGED(error, "a segment lies outside the file");
        end = KF_MAX(end, segment->file_size ? segment->offset + segment->file_size : 0);
    }
    if (file.size - end <= MAX_TRAILING_ZEROS)
        KF_TRY(kf_skip_padding(file, &end, error));
    return end == file.size ? KF_OK : KF_REFUSE(error, "other data, such as a signature, is appended to it");
}

static bool overlaps_other_bytes(const kf_host_elf *host, const kf_section_header *section) {
    const uint64_t end = section->offset + section->size;
    const uint64_t table = host->elf.header.sections_offset;
    for (size_t i = 0; i < host->sections.count; i++) {
        const kf_section_header *other = &host->sections.items[i];
        if (other != section && kf_section_has_bytes(other) && other->offset < end &&
            other->offset + other->size > section->offset)
            return true;
    }
    return section->offset < KF_ELF_HEADER_SIZE ||
           (table < end && table + host->sections.count * sizeof *section > section->offset);
}

static kf_status find_packings(kf_host_elf *host, kf_error *error) {
    kf_plan *plan = host->plan;
    for (size_t i = 0; i < host->sections.count; i++) {
        const kf_section_header *section = &host->sections.items[i];
        if (!kf_section_has_bytes(section) || !section->size ||
            !is_packed_section(host->elf.sections[i].name))
            continue;
        if (host->packings.count == MAX_PACKINGS)
            return KF_REFUSE(error, "it has more than %d sections of device code", MAX_PACKINGS);
        if (overlaps_other_bytes(host, section))
            return KF_REFUSE(error, "its sections overlap");
        kf_packing packing;
        KF_TRY(kf_packing_open(plan, section->offset, section->size, &packing, error));
        packing.section = i;
        if (packing.first < packing.end)
            KF_APPEND(&plan->pool, host->packings, packing);
    }
    return KF_OK;
}

kf_status kf_host_elf_open(kf_plan *plan, kf_host_elf *host, kf_error *error) {
    *host = (kf_host_elf){.plan = plan};
    KF_TRY(kf_elf_open(plan->file, &host->elf, error));
    KF_TRY(read_tables(host, error));
    KF_TRY(refuse_appended_data(host, error));
    plan->is_object = host->elf.header.type == KF_ET_REL;
    return find_packings(host, error);
}

void kf_host_elf_close(kf_host_elf *host) {
    for (size_t i = 0; i < host->packings.count; i++)
        kf_pieces_free(&host->packings.items[i].content);
    kf_elf_close(&host->elf);
}

kf_packing *kf_packing_of_section(const kf_host_elf *host, size_t section) {
    for (size_t i = 0; i < host->packings.count; i++)
        if (host->packings.items[i].section == section)
            return &host->packings.items[i];
    return NULL;
}

size_t kf_packing_module_at(const kf_plan *plan, const kf_packing *packing, uint64_t distance) {
    if (distance >= packing->size)
        return SIZE_MAX;
    const size_t module = kf_plan_module_from(plan, packing->offset + distance);
    return module < packing->end && plan->modules[module].offset <= packing->offset + distance ? module
                                                                                               : SIZE_MAX;
}

kf_status kf_host_elf_copy(const kf_host_elf *host, uint64_t offset, uint64_t size, void *copy_address,
                           kf_error *error) {
    if (size > KF_MAX_TABLE_BYTES)
        return KF_REFUSE(error, "one of its tables is past the limit");
    uint8_t *copy = kf_pool_allocate(&host->plan->pool, (size_t)size);
    memcpy(copy_address, &copy, sizeof copy);
    return kf_read(host->elf.file, offset, copy, (size_t)size, "a table", error);
}
