/* `slim` and `repair` from one container image to another. */
#ifndef KF_REWRITE_LAYERS_IMAGE_H
#define KF_REWRITE_LAYERS_IMAGE_H

#include "rewrite/rewriter.h"

/* Does nothing, and leaves the report without files, unless the options name an image. */
kf_status kf_rewrite_image(kf_rewriter *rewriter, kf_rewrite_report *report, kf_error *error);

#endif
