/* The state that the writers of a linked ELF file share. Its offsets are those of the input with `appended`
 * after it, until the gaps are cut out. */
#ifndef KF_REWRITE_ELF_ELF_LAYOUT_H
#define KF_REWRITE_ELF_ELF_LAYOUT_H

#include "rewrite/elf/elf_tables.h"

typedef struct kf_interval {
    uint64_t start, end;
} kf_interval;

typedef KF_ARRAY(kf_interval) kf_intervals;

typedef struct kf_elf_layout {
    kf_host_elf *host;
    kf_patched patched;
    uint64_t page_size; /* offsets and addresses must stay equal modulo this */
    uint64_t input_end; /* without the section headers, when they come last */
    kf_intervals gaps;  /* ascending; each lies in one loaded segment, and holds nothing any more */
    kf_pieces appended; /* a new segment, for what has outgrown its place */
    uint64_t appended_offset, appended_address;
    kf_interval moved;                /* the sections that made room for more program headers */
    uint64_t moved_to;                /* their new offset */
    uint64_t moved_address, moved_by; /* their old address, and what was added to it */
} kf_elf_layout;

static inline bool kf_intervals_overlap(kf_interval a, kf_interval b) {
    return a.start < b.end && b.start < a.end;
}

static inline kf_interval kf_segment_interval(const kf_program_header *segment) {
    return (kf_interval){segment->offset, segment->offset + segment->file_size};
}

/* Finds the gaps that repacking left in the loaded segments. */
void kf_elf_find_gaps(kf_elf_layout *layout);

/* Makes room for `count` program headers where the table is, since strip puts it nowhere else. The sections
 * in the way move into a gap, or to the new segment. `*done` is false when they cannot. */
kf_status kf_elf_make_header_room(kf_elf_layout *layout, size_t count, bool *done, kf_error *error);

/* Where an offset lies once the gaps are cut out. */
uint64_t kf_elf_offset_after_cuts(const kf_elf_layout *layout, uint64_t offset);

/* Splits the segments at the gaps, adds the new one, and gives all their final offsets. */
void kf_elf_rebuild_segments(kf_elf_layout *layout);

#endif
