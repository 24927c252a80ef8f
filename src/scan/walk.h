/* From the paths that a user gives to the files under them. */
#ifndef KF_SCAN_WALK_H
#define KF_SCAN_WALK_H

#include "scan/aliases.h"
#include "survey/survey.h"

typedef struct kf_found {
    const char *path;     /* as reports show it */
    size_t filtered_from; /* the start of the part of `path` that --include and --exclude see */
    size_t input;
    bool named;
    int problem; /* an errno value; 0 for a file that is there */
    kf_place place;
    bool is_image; /* a layout or a reference, which is read as one file */
} kf_found;

typedef struct kf_walk {
    const kf_inputs *inputs;
    kf_pool pool;
    KF_ARRAY(kf_found) files;
    KF_ARRAY(kf_found) links; /* followed last, so that a real path wins over a symbolic link */
    kf_aliases aliases;
    kf_map seen; /* the first path of each file and folder, by its identity */
    const char *last_folder;
    kf_place place_of_last_folder;
} kf_walk;

/* Fills `files`, with each file once however it is linked. Free the walk's pool. */
void kf_walk_inputs(const kf_inputs *inputs, kf_walk *walk);

/* Adds one more file, unless the walk has it. */
void kf_walk_add(kf_walk *walk, kf_place place, size_t input);

/* Where a file is in the root that holds it, which may lie somewhere below an input. */
kf_place kf_walk_locate(kf_walk *walk, const kf_found *found);

/* The libraries that programs would load, found without running them.
 * Adds them to the walk's files, and those that are nowhere to the survey's missing libraries. */
kf_status kf_add_dependencies(kf_walk *walk, kf_survey *survey, kf_error *error);

#endif
