/* Container images, as `docker save` and OCI tools write them. The order of the layers may come last, so
 * each is read on its own, and what later layers replace or delete is dropped at the end. */
#ifndef KF_ARCHIVE_LAYERS_H
#define KF_ARCHIVE_LAYERS_H

#include "archive/manifest.h"

typedef struct kf_hard_link {
    const char *target, *name; /* sorted by the first */
} kf_hard_link;

/* Where a layer lies in one image. Heights rise through an image, and on into the next. */
typedef struct kf_layer_place {
    size_t image, height;
} kf_layer_place;

typedef struct kf_layer {
    kf_pool *pool; /* its archive's */
    const char *name;
    const char *same_as; /* the layer that this one is a link to; else NULL */
    bool unreadable;     /* an error only if a manifest names it as a layer */
    kf_words covered;    /* paths that hide those below them; "folder/" hides only what is in it */
    size_t covered_bytes;
    KF_ARRAY(kf_hard_link) links;
    KF_ARRAY(kf_layer_place) places; /* ascending */
} kf_layer;

typedef struct kf_cover {
    const char *path;
    const kf_layer *layer;
} kf_cover;

/* A tar file that may turn out to be an image. All zeros is an empty one. It must not move. */
typedef struct kf_image_archive {
    kf_pool pool;
    KF_ARRAY(kf_layer *) layers;
    kf_manifests manifests;
    KF_ARRAY(kf_cover) covers; /* of all layers that have a place: by path, and then the highest first */
    size_t image_count;
} kf_image_archive;

bool kf_may_be_layer(const char *name);

kf_layer *kf_image_archive_add_layer(kf_image_archive *image, const char *name);

/* Takes note of a link, by which docker stores a layer that repeats. */
void kf_image_archive_link(kf_image_archive *image, const char *name, const char *target);

/* Takes note of a layer's member that is no folder. `linked_to` is NULL unless it is a hard link. */
kf_status kf_layer_note(kf_layer *layer, const char *name, const char *linked_to, kf_error *error);

/* Orders the layers as the manifests say, once all members are read. A layer that is absent or unreadable is
 * left out, and `lack` then describes it. */
kf_status kf_image_archive_stack(kf_image_archive *image, kf_error *lack, kf_error *error);

/* The name that a member of `layer` has in a finished image; NULL when it is in none. */
const char *kf_image_archive_name_of(const kf_image_archive *image, const kf_layer *layer, const char *path);

void kf_image_archive_free(kf_image_archive *image);

#endif
