/* What the layers of a container image hold. Each layer has findings of its own until the manifest shows
 * which of them are in the finished image. */
#ifndef KF_SCAN_IMAGE_FINDINGS_H
#define KF_SCAN_IMAGE_FINDINGS_H

#include "archive/layers.h"
#include "scan/scan_context.h"

/* All zeros is a tar file with no layers. */
typedef struct kf_image_findings {
    kf_image_archive archive;
    KF_ARRAY(struct kf_layer_findings *) layers;
} kf_image_findings;

/* Starts a layer, and points `at` to it and to its findings. */
void kf_image_findings_add_layer(kf_image_findings *image, const char *name, kf_scan_context *at);

/* Moves the findings that remain to those of `at`, and frees the rest. With no manifest, all remain. */
kf_status kf_image_findings_finish(kf_image_findings *image, const kf_scan_context *at, kf_error *error);

#endif
