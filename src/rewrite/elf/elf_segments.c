/* Cuts gaps out of a linked ELF file, by splitting the segments that hold them. */
#include "rewrite/elf/elf_layout.h"

#include <stdlib.h>

enum { MAX_GAPS = 24 };

static int compare_intervals(const void *left, const void *right) {
    const kf_interval *a = left;
    const kf_interval *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

static kf_intervals list_occupied(const kf_host_elf *host) {
    kf_pool *pool = &host->plan->pool;
    const uint64_t segments = host->elf.header.segments_offset;
    const uint64_t sections = host->elf.header.sections_offset;
    kf_intervals occupied = {0};
    KF_APPEND(pool, occupied, (kf_interval){0, KF_ELF_HEADER_SIZE});
    KF_APPEND(pool, occupied,
              (kf_interval){segments, segments + host->segments.count * sizeof(kf_program_header)});
    KF_APPEND(pool, occupied,
              (kf_interval){sections, sections + host->elf.section_count * sizeof(kf_section_header)});
    for (size_t i = 0; i < host->sections.count; i++) {
        const kf_section_header *section = &host->sections.items[i];
        if (kf_section_has_bytes(section))
            KF_APPEND(pool, occupied, (kf_interval){section->offset, section->offset + section->size});
    }
    qsort(occupied.items, occupied.count, sizeof(kf_interval), compare_intervals);
    return occupied;
}

static bool held_device_code(const kf_host_elf *host, kf_interval gap) {
    for (size_t i = 0; i < host->packings.count; i++) {
        const kf_packing *packing = &host->packings.items[i];
        if (kf_intervals_overlap(gap, (kf_interval){packing->offset, packing->offset + packing->size}))
            return true;
    }
    return false;
}

static size_t count_segments_over(const kf_host_elf *host, kf_interval gap) {
    size_t count = 0;
    for (size_t i = 0; i < host->segments.count; i++)
        count += kf_intervals_overlap(gap, kf_segment_interval(&host->segments.items[i]));
    return count;
}

static void add_gaps_within(kf_elf_layout *layout, kf_interval unused) {
    const kf_host_elf *host = layout->host;
    for (size_t i = 0; i < host->segments.count && layout->gaps.count < MAX_GAPS; i++) {
        const kf_interval segment = kf_segment_interval(&host->segments.items[i]);
        const kf_interval gap = {KF_MAX(unused.start, segment.start), KF_MIN(unused.end, segment.end)};
        if (host->segments.items[i].type == KF_PT_LOAD && gap.start + layout->page_size <= gap.end &&
            held_device_code(host, gap) && count_segments_over(host, gap) == 1)
            KF_APPEND(&host->plan->pool, layout->gaps, gap);
    }
}

void kf_elf_find_gaps(kf_elf_layout *layout) {
    const kf_intervals occupied = list_occupied(layout->host);
    uint64_t at = 0;
    for (size_t i = 0; i < occupied.count; i++) {
        if (at + layout->page_size <= occupied.items[i].start)
            add_gaps_within(layout, (kf_interval){at, occupied.items[i].start});
        at = KF_MAX(at, occupied.items[i].end);
    }
    if (layout->gaps.items)
        qsort(layout->gaps.items, layout->gaps.count, sizeof(kf_interval), compare_intervals);
}

uint64_t kf_elf_offset_after_cuts(const kf_elf_layout *layout, uint64_t offset) {
    uint64_t removed = 0;
    for (size_t i = 0; i < layout->gaps.count && layout->gaps.items[i].start < offset; i++) {
        const kf_interval gap = layout->gaps.items[i];
        removed += KF_MIN(offset - gap.start, (gap.end - gap.start) / layout->page_size * layout->page_size);
    }
    return offset - removed;
}

typedef KF_ARRAY(kf_program_header) segment_list;

static void add_split(const kf_elf_layout *layout, kf_program_header rest, segment_list *list) {
    kf_pool *pool = &layout->host->plan->pool;
    rest.alignment = KF_MIN(rest.alignment, layout->page_size);
    for (size_t i = 0; i < layout->gaps.count; i++) {
        const kf_interval gap = layout->gaps.items[i];
        if (!kf_intervals_overlap(gap, kf_segment_interval(&rest)))
            continue;
        kf_program_header before = rest;
        before.file_size = before.memory_size = gap.start - rest.offset;
        if (before.file_size)
            KF_APPEND(pool, *list, before);
        const uint64_t skipped = gap.end - rest.offset;
        rest.offset += skipped;
        rest.address += skipped;
        rest.physical_address += skipped;
        rest.file_size -= skipped;
        rest.memory_size -= skipped;
    }
    if (rest.memory_size)
        KF_APPEND(pool, *list, rest);
}

static void list_segments(const kf_elf_layout *layout, segment_list *list) {
    const kf_host_elf *host = layout->host;
    size_t last_loaded = 0;
    for (size_t i = 0; i < host->segments.count; i++)
        last_loaded = host->segments.items[i].type == KF_PT_LOAD ? i : last_loaded;
    const uint64_t address = layout->appended_address;
    const uint64_t size = layout->appended.size;
    const kf_program_header appended = {KF_PT_LOAD, KF_PF_R, layout->appended_offset, address, address,
                                        size,       size,    layout->page_size};
    for (size_t i = 0; i < host->segments.count; i++) {
        const kf_program_header segment = host->segments.items[i];
        if (segment.type == KF_PT_LOAD)
            add_split(layout, segment, list);
        else
            KF_APPEND(&host->plan->pool, *list, segment);
        if (i == last_loaded && size)
            KF_APPEND(&host->plan->pool, *list, appended);
    }
}

void kf_elf_rebuild_segments(kf_elf_layout *layout) {
    kf_host_elf *host = layout->host;
    segment_list list = {0};
    list_segments(layout, &list);
    for (size_t i = 0; i < list.count; i++) {
        kf_program_header *segment = &list.items[i];
        segment->offset = kf_elf_offset_after_cuts(layout, segment->offset);
        if (segment->type == KF_PT_PHDR)
            segment->file_size = segment->memory_size = list.count * sizeof *segment;
    }
    host->segments.items = list.items;
    host->segments.count = list.count;
    host->segments.capacity = list.capacity;
}
