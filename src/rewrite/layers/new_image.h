/* A container image on its way through a rewriter. The result is an OCI layout that also has Docker's
 * manifest.json, as `docker save` writes one, in a folder or as a tar file. */
#ifndef KF_REWRITE_LAYERS_NEW_IMAGE_H
#define KF_REWRITE_LAYERS_NEW_IMAGE_H

#include "image/store.h"
#include "rewrite/destinations.h"
#include "rewrite/layers/layer.h"
#include "rewrite/layers/packer.h"

/* One for each blob, however many images have it. */
typedef struct kf_new_layer {
    const kf_blob *blob;
    kf_tar_layer tar;
    kf_packed old, result; /* the same unless `is_rewritten` */
    bool is_rewritten;
    kf_staged_file file; /* in the draft, and open while it holds the result */
} kf_new_layer;

/* A file of the layout. */
typedef struct kf_layout_file {
    const char *name;
    kf_range bytes;
    kf_staged_file *staged; /* where these lie in the draft; may be NULL */
} kf_layout_file;

typedef struct kf_new_image {
    kf_pool pool;
    kf_rewriting whole;
    kf_named_path place; /* its draft is NULL unless the image is written */
    kf_store *store;
    KF_ARRAY(kf_new_layer *) layers;
    kf_map by_blob; /* those, by the names of their blobs */
    KF_ARRAY(kf_layout_file) files;
    kf_map file_names;
} kf_new_image;

/* Rewrites each layer, and leaves those that change in the draft. */
kf_status kf_rewrite_layers(kf_new_image *image, kf_error *error);

/* Then lists the files of the layout: those layers, the others, and the documents that describe them. */
kf_status kf_list_layout(kf_new_image *image, kf_error *error);

/* Adds the layers' sizes, and what takes their room, to the change. */
void kf_account_for_image(kf_new_image *image);

/* Adds to that account. `path` is that of the result, or of the input in a dry run. */
void kf_find_second_copies(const kf_new_image *image, const char *path);

#endif
