/* What every host format does with a section, once it has found one. */
#ifndef KF_FORMATS_SECTIONS_H
#define KF_FORMATS_SECTIONS_H

#include "formats/wrappers.h"

/* A pass over the sections of one file. */
typedef struct kf_section_walk {
    kf_contents *contents;
    uint64_t unread; /* starts as the file's size, which sections that do not overlap cannot exceed */
    kf_wrappers wrappers;
    bool bundle_is_open; /* a relocatable HIP object has a section for each target, all of one module */
    bool is_split;       /* ROCm has moved its code into kpack files, and left scraps of it */
    bool has_tile_modules;
} kf_section_walk;

/* Whether a section of this name holds only device code. PE's shortened names count. */
bool kf_section_is_device_code(const char *name);

/* Takes note of a name. Every section must pass here before any is read. */
void kf_section_announce(kf_section_walk *walk, const char *name);

/* Puts the modules in file order, once all sections are read. */
kf_status kf_section_walk_finish(kf_section_walk *walk, kf_error *error);

/* Reads a section of device code or wrappers, and searches any other. */
kf_status kf_section_read(kf_section_walk *walk, const char *name, kf_range bytes, kf_error *error);

/* Searches for fatbins and PTX, which become modules like `model`, and for a static CUDA
 * runtime. `model.section` may be NULL. */
kf_status kf_section_search(kf_range bytes, kf_module model, kf_contents *contents, kf_error *error);

#endif
