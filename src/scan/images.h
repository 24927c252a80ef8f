/* What container images hold. Each layer is read once, and has findings of its own until the layers are
 * stacked. Only those of the files that the finished image has are kept. */
#ifndef KF_SCAN_IMAGES_H
#define KF_SCAN_IMAGES_H

#include "image/stack.h"
#include "image/store.h"
#include "scan/scan_context.h"

typedef struct kf_scanned_layer {
    kf_layer layer;
    kf_harvest findings;
    const char *name;
    const kf_stored *file; /* NULL for a registry's */
    const kf_blob *blob;   /* NULL until a manifest names it */
    kf_sha256_sum sum;     /* of one that passed as a stream */
    bool has_passed, is_compressed;
    bool is_unreadable; /* an error only if a manifest names it as a layer */
} kf_scanned_layer;

/* A store, or a tar file that may turn out to be one. Set the first two fields. */
typedef struct kf_image_scan {
    const kf_scan_context *at;
    kf_visit_function *visit;
    kf_pool pool;
    kf_store *store;
    KF_ARRAY(kf_scanned_layer *) layers;
} kf_image_scan;

/* Takes a member whose name may be that of a part of an image. One that lies on disk
 * is left for later, when the manifest is known, so that layers are read side by side. */
kf_status kf_image_scan_take(kf_image_scan *scan, const kf_member *member, kf_error *error);

/* Moves the findings to those of `at`, and frees the rest. With no manifest, members are ordinary files. */
kf_status kf_image_scan_finish(kf_image_scan *scan, kf_error *error);

/* Reads the layout or the reference that is the context's path. Trouble becomes a file with an error. */
void kf_scan_image(kf_scan_context at, kf_visit_function *visit);

/* What is found in the layer from now on belongs to `entry`, which may be NULL. */
void kf_scanned_layer_turn_to(kf_scanned_layer *layer, kf_entry *entry);

#endif
