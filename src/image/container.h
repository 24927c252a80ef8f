/* An image as it would start: its files as a tree, and what its first process is given. */
#ifndef KF_IMAGE_CONTAINER_H
#define KF_IMAGE_CONTAINER_H

#include "image/kept.h"
#include "tree/roots.h"

typedef struct kf_container {
    kf_system system; /* whose tree points back to this */
    kf_words command; /* its entry point, and then its arguments */
    const char *working_folder;
    unsigned serves; /* 1 << the processor of each machine that would get this platform */
} kf_container;

/* One image, with a container for each platform that is in question. */
typedef struct kf_containers {
    KF_ARRAY(const kf_container *) platforms;
    kf_keeper keeper;
    KF_ARRAY(kf_kept_layer *) layers;
    kf_source file;
    struct kf_squashfs *squashfs;
    kf_layer squashed;
} kf_containers;

/* Opens an image without reading its layers: a reference, a layout, an archive, a squashfs or SIF file, or
 * the root of a runtime's bundle. `*is_image` is false for any other path. Close the result in any case. */
kf_status kf_containers_open(kf_pool *pool, const char *name, kf_containers *image, bool *is_image,
                             kf_error *error);

/* Reads each layer once, side by side, and fills `platforms` for these processors, which are bits as above.
 */
kf_status kf_containers_read(kf_pool *pool, const char *name, kf_containers *image, unsigned processors,
                             kf_foresight foresight, kf_error *error);

/* Fails if some read of a file has failed since, so that no answer rests on it. For both, `image` may be
 * NULL. */
kf_status kf_containers_verify(const kf_containers *image, kf_error *error);
void kf_containers_close(kf_containers *image);

/* "NAME=value", as the configuration sets them. Of two with one name, the later counts. */
kf_words kf_manifest_variables(kf_pool *pool, const kf_manifest *image);

/* Those of a squashfs or SIF file, or of a bundle. None for any other path, or for one that cannot be read.
 */
kf_words kf_variables_without_manifest(kf_pool *pool, const char *name);

#endif
