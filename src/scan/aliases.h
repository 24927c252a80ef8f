/* The other names that links give to files and folders. A file is read if --include and --exclude let any
 * one of its names through. */
#ifndef KF_SCAN_ALIASES_H
#define KF_SCAN_ALIASES_H

#include "scan/inputs.h"

typedef struct kf_alias {
    char *target, *name;  /* sorted by the first */
    size_t filtered_from; /* the start of the part of `name` that the patterns see */
    size_t input;
} kf_alias;

typedef KF_ARRAY(kf_alias) kf_aliases;

/* Takes the strings over, even when it fails, and fails when one is NULL. */
kf_status kf_aliases_add(kf_aliases *aliases, kf_alias alias, kf_error *error);

void kf_aliases_sort(kf_aliases *aliases);

/* Finds another name of `path` that the patterns let through, among sorted aliases. The caller frees
 * `found->name`, which is NULL when there is none. */
kf_status kf_aliases_find_wanted(const kf_aliases *aliases, const kf_inputs *inputs, const char *path,
                                 kf_alias *found, kf_error *error);

void kf_aliases_free(kf_aliases *aliases);

static inline bool kf_has_patterns(const kf_inputs *inputs) {
    return inputs->include.count || inputs->exclude.count;
}

/* Whether --include and --exclude let this name through. */
kf_status kf_name_is_wanted(const kf_inputs *inputs, const char *name, bool *wanted, kf_error *error);

#endif
