/* Whole PTX modules that a program keeps as text, as Rust, Go, OptiX and bin2c do. */
#ifndef KF_FORMATS_EMBEDDED_PTX_H
#define KF_FORMATS_EMBEDDED_PTX_H

#include "formats/reader.h"

#include <kernfit/binary.h>

#define KF_PTX_MARK ".version"

/* The size of the module that starts `text`, which other text may follow with no NUL between. 0 unless the
 * module is whole and defines a kernel, which the fragments and templates in a compiler do not. `*looked_at`
 * is how many bytes that took. */
size_t kf_ptx_module_size(const kf_view *text, size_t *looked_at);

/* Describes such a module at the start of `rest`. The image's size is 0 when there is none. */
kf_status kf_embedded_ptx_describe(kf_range rest, kf_image *image, size_t *looked_at, kf_error *error);

#endif
