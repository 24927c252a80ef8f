/* From the paths that a user gives to the files under them. */
#ifndef KF_SCAN_WALK_H
#define KF_SCAN_WALK_H

#include "scan/aliases.h"
#include "survey/survey.h"

#include <sys/stat.h>

typedef struct kf_found {
    char *path;
    size_t filtered_from; /* the start of the part of `path` that --include and --exclude see */
    size_t input;
    bool named;
    int problem; /* an errno value; 0 for a file that is there */
} kf_found;

typedef struct kf_walk {
    const kf_inputs *inputs;
    KF_ARRAY(kf_found) files;
    KF_ARRAY(kf_found) links; /* followed last, so that a real path wins over a symbolic link */
    kf_aliases aliases;
    void *seen; /* a tsearch tree of the files and folders met */
} kf_walk;

/* Fills `files`, with each file once however it is linked. Free the walk in any case. */
kf_status kf_walk_inputs(const kf_inputs *inputs, kf_walk *walk, kf_error *error);

/* Adds one more file, unless the walk has it. */
kf_status kf_walk_add(kf_walk *walk, const char *path, size_t input, kf_error *error);

void kf_walk_free(kf_walk *walk);

#endif
