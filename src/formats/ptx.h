/* PTX text. */
#ifndef KF_FORMATS_PTX_H
#define KF_FORMATS_PTX_H

#include "formats/reader.h"

#include <kernfit/binary.h>

/* Whether the text starts as PTX does: with .version, or with a compiler's banner. */
bool kf_ptx_is_at(const uint8_t *bytes, size_t size);

/* The same, reading past longer comments than a file's first bytes hold. */
kf_status kf_ptx_fills(kf_range bytes, bool *is_ptx, kf_error *error);

/* Sets the target, PTX version and toolkit of `image` from the opening directives. */
kf_status kf_ptx_describe(const kf_view *text, kf_image *image, kf_error *error);

/* Visits each .entry, and fails on text that stops in the middle of a declaration. Sets `needs_link` on
 * meeting a symbol that neither the text nor the driver defines. */
kf_status kf_ptx_kernels(const kf_view *text, kf_kernel_visitor visit, void *context, bool *needs_link,
                         kf_error *error);

/* The toolkit that a PTX version stands for; 0 when it is newer than the tables. */
int kf_ptx_toolkit(int ptx_version);

#endif
