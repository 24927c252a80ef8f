/* Which of CUDA's libraries an image's programs and packages load, as `doctor` finds it. */
#ifndef KF_REWRITE_LAYERS_LOADED_LIBRARIES_H
#define KF_REWRITE_LAYERS_LOADED_LIBRARIES_H

#include "support/map.h"
#include "survey/setups.h"

typedef struct kf_loaded_libraries {
    kf_map loaded;  /* their real paths, and the folders of those */
    kf_map present; /* of the paths that were asked about, those that the platform has */
} kf_loaded_libraries;

/* Reads the platform of the image at `path` that `setup` would get. */
kf_status kf_find_loaded_libraries(kf_pool *pool, const char *path, kf_setup *setup, const kf_words *asked,
                                   kf_loaded_libraries *found, kf_error *error);

#endif
