/* One package while it is being loaded. The loader walks; this adds what Python code does around that. */
#ifndef KF_PACKAGES_LINKING_H
#define KF_PACKAGES_LINKING_H

#include "packages/linkage.h"

typedef struct kf_linking {
    const kf_linker *linker;
    kf_pool *pool;
    kf_process process;
    kf_package *package;
    kf_packages used;     /* their libraries can be loaded by path */
    kf_packages of_torch; /* likewise, but only in a program that imports PyTorch first */
    bool is_program;      /* so it gets only what the loader finds */
    bool prefers_wheels;  /* for the name that is being opened */
    kf_words folders;     /* likewise: where its opener looks by itself */
    bool is_inherited;
} kf_linking;

static inline bool kf_links_dlls(const kf_linking *state) {
    return state->linker->inventory->is_windows;
}

/* Of the packages' files with this name, one that is there and belongs to a package in use, if there is one.
 */
const kf_asset *kf_asset_named(const kf_linking *state, const char *name);

/* For the process's hooks, whose context is a kf_linking. The first gives each library a kf_link as its note.
 */
void kf_consider_preloads(void *linking, kf_loaded *found);
void kf_open_parts(void *linking, size_t index);

/* Opens the CUDA libraries that the package's loaded files name, and the compilers that its metadata does. */
void kf_open_what_files_name(kf_linking *state);

/* Opens the CUDA libraries that a framework's row names. */
void kf_open_by_name(kf_linking *state, const kf_package *package, size_t opener);

/* Where Windows searches when Python or a program loads this file of the package. */
kf_dll_folders kf_dll_folders_for(const kf_linking *state, const kf_package *package, const kf_asset *entry);

#endif
