/* The paths that a person names, and where the result of each goes. */
#ifndef KF_REWRITE_DESTINATIONS_H
#define KF_REWRITE_DESTINATIONS_H

#include "rewrite/places.h"
#include "rewrite/rewrite.h"
#include "tree/staging.h"

typedef struct kf_named_path {
    const char *path, *result;  /* as the person spelled them */
    const char *input, *output; /* on disk. In place, they are the same */
    const kf_tree *tree, *output_tree;
    const char *environment; /* on disk, around the input; may be NULL */
    const char *refusal;     /* why nothing is done with it; may be NULL */
    bool is_folder;
    kf_stamp replaced;      /* what the output may replace */
    kf_staged_folder stage; /* of a folder's copy */
    const char *draft;      /* that copy, until it is published */
} kf_named_path;

typedef KF_ARRAY(kf_named_path) kf_named_paths;

/* One for each path. Fails when the output cannot be used at all. */
kf_status kf_find_destinations(kf_pool *pool, const kf_rewrite_options *options, kf_named_paths *found,
                               kf_error *error);

/* The part of that which finds one output, from the path, its input and whether it is a folder. */
kf_status kf_find_output(kf_pool *pool, const kf_rewrite_options *options, kf_named_path *own,
                         kf_error *error);

#endif
