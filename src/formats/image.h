/* An image's payload, whatever container it came in. */
#ifndef KF_FORMATS_IMAGE_H
#define KF_FORMATS_IMAGE_H

#include "formats/contents.h"
#include "formats/reader.h"

/* Describes the cubin, PTX, AMD code object or bitcode that fills `bytes`, by its own header. Anything
 * else is an opaque image of unknown kind. */
kf_status kf_image_describe(kf_range bytes, kf_image *image, kf_error *error);

/* Writes `image->size` bytes to `out`. */
kf_status kf_image_read(const kf_source *source, const kf_image *image, void *out, kf_error *error);

/* Visits the kernels, and sets the toolkit and needs_link of `summary`, which may be NULL. */
kf_status kf_image_kernels(const kf_source *source, const kf_image *image, kf_kernel_visitor visit,
                           void *context, kf_image_summary *summary, kf_error *error);

/* An image that cannot be read is no error here: the summary says so. */
kf_status kf_image_summarise(const kf_source *source, const kf_image *image, kf_image_summary *summary,
                             kf_error *error);

#endif
