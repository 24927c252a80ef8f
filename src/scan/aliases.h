/* The other names that links give to files and folders. A file is read if --include and --exclude let any
 * one of its names through. */
#ifndef KF_SCAN_ALIASES_H
#define KF_SCAN_ALIASES_H

#include "scan/inputs.h"

typedef struct kf_alias {
    const char *target, *name; /* sorted by the first */
    size_t filtered_from;      /* the start of the part of `name` that the patterns see */
    size_t input;
} kf_alias;

typedef KF_ARRAY(kf_alias) kf_aliases;

void kf_aliases_sort(kf_aliases *aliases);

/* Finds another name of `path` that the patterns let through, among sorted aliases. Its name is NULL when
 * there is none. */
kf_alias kf_aliases_find_wanted(kf_pool *pool, const kf_aliases *aliases, const kf_inputs *inputs,
                                const char *path);

static inline bool kf_has_patterns(const kf_inputs *inputs) {
    return inputs->include.count || inputs->exclude.count;
}

/* Whether --include and --exclude let this name through. */
bool kf_name_is_wanted(const kf_inputs *inputs, const char *name);

#endif
