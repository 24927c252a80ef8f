/* What the dynamic loader reads in an ELF file. It needs no section headers. */
#ifndef KF_FORMATS_DYNAMIC_H
#define KF_FORMATS_DYNAMIC_H

#include "formats/elf.h"

typedef struct kf_dynamic {
    const kf_elf *elf;
    kf_view table;
    size_t count;
    uint64_t strings_offset;
} kf_dynamic;

/* Empty for a file that has no such table. */
kf_status kf_dynamic_open(const kf_elf *elf, kf_dynamic *dynamic, kf_error *error);
void kf_dynamic_close(kf_dynamic *dynamic);

uint64_t kf_dynamic_tag(const kf_dynamic *dynamic, size_t index);

/* The value of the first entry with this tag; 0 when there is none. */
uint64_t kf_dynamic_find(const kf_dynamic *dynamic, uint64_t tag);

/* The string that entry `index` names, cut to fit `size`. */
kf_status kf_dynamic_string(const kf_dynamic *dynamic, size_t index, char *out, size_t size, kf_error *error);

#endif
