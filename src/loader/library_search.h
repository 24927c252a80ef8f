/* Where glibc's dynamic loader would find a library, by the rules in ld.so(8). */
#ifndef KF_LOADER_LIBRARY_SEARCH_H
#define KF_LOADER_LIBRARY_SEARCH_H

#include "base/array.h"
#include "formats/reader.h"

typedef enum kf_route {
    KF_ROUTE_OWN_PATH, /* it was named by its path, or found through an RPATH or RUNPATH */
    KF_ROUTE_VARIABLE, /* LD_LIBRARY_PATH */
    KF_ROUTE_SYSTEM,   /* the loader's cache or default folders */
} kf_route;

/* What the loader reads in one program or library. */
typedef struct kf_loaded {
    char *path;
    char *origin;                   /* the folder that $ORIGIN stands for */
    char *soname, *rpath, *runpath; /* each may be NULL */
    KF_ARRAY(char *) needed;
    size_t loader; /* the one that needed it first, among those of one program; 0 is the program */
    uint16_t machine;
    bool is_64, has_interpreter;
    kf_route route;
} kf_loaded;

/* Gives KF_OK and a `machine` of 0 for what is no ELF file. Free `loaded` in any case. */
kf_status kf_loaded_read(const char *path, bool is_program, kf_loaded *loaded, kf_error *error);
void kf_loaded_free(kf_loaded *loaded);

/* Views /etc/ld.so.cache. The view is empty when there is none. */
kf_status kf_library_cache_open(kf_view *cache, kf_error *error);

/* Finds `name` for `all[needer]`. The path of `found` is NULL when it is nowhere. */
kf_status kf_library_find(const kf_view *cache, const kf_loaded *all, size_t needer, const char *name,
                          kf_loaded *found, kf_error *error);

#endif
