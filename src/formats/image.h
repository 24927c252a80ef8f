/* An image's payload, whatever container it came in. */
#ifndef KF_FORMATS_IMAGE_H
#define KF_FORMATS_IMAGE_H

#include "formats/contents.h"
#include "formats/elf.h"
#include "formats/reader.h"
#include <kernfit/binary.h>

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

/* AMD's code objects. */

/* Of unknown kind when the tables lack the processor. */
kf_target kf_amdgpu_target(const kf_elf_header *header);

kf_status kf_amdgpu_kernels(const kf_elf *elf, kf_kernel_visitor visit, void *context, kf_error *error);

/* Whether an image uses a symbol that neither it nor the driver defines. */

bool kf_driver_defines(const char *name, size_t size);

kf_status kf_cubin_needs_link(const kf_elf *elf, bool *answer, kf_error *error);

#endif
