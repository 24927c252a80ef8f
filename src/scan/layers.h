/* Container images, as `docker save` and OCI tools write them. The order of the layers may come last, so
 * each is read on its own, and what later layers replace or delete is dropped at the end. */
#ifndef KF_SCAN_LAYERS_H
#define KF_SCAN_LAYERS_H

#include "scan/manifest.h"
#include "scan/scan_context.h"

typedef struct kf_layer kf_layer;

/* A tar file that may turn out to be an image. All zeros is an empty one. */
typedef struct kf_image_archive {
    KF_ARRAY(kf_layer *) layers;
    kf_manifests manifests;
} kf_image_archive;

bool kf_may_be_part_of_image(const char *name);

/* Reads such a member. */
kf_status kf_image_archive_add(kf_image_archive *image, kf_scan_context place, const char *name,
                               kf_stream *member, kf_error *error);

/* Takes note of a link, by which docker stores a layer that repeats. */
kf_status kf_image_archive_link(kf_image_archive *image, const char *name, const char *target,
                                kf_error *error);

/* Takes note of a layer's member that is no folder. `linked_to` is NULL unless it is a hard link. */
kf_status kf_layer_note(kf_layer *layer, const char *name, const char *linked_to, kf_error *error);

/* That is an error only if a manifest names it as a layer. */
void kf_layer_note_unreadable(kf_layer *layer);

/* Moves the findings that remain to those of `place`, and frees the rest. With no manifest, all remain. */
kf_status kf_image_archive_finish(kf_image_archive *image, const kf_scan_context *place, kf_error *error);

#endif
