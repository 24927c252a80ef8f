/* Finds the device code in a program or a library, also where no section names it. */
#ifndef KF_FORMATS_HOSTS_H
#define KF_FORMATS_HOSTS_H

#include "formats/binary.h"
#include "formats/contents.h"
#include "formats/reader.h"
#include "formats/wrappers.h"
#include <kernfit/binary.h>

/* Linux executables, shared objects and objects. */
kf_status kf_host_elf_read(kf_range file, kf_contents *contents, kf_error *error);

/* Device code in a host file whose sections have no names. */

/* Adds every container in `range`, of any format. Fatbins start out unregistered. */
kf_status kf_unnamed_search(kf_range range, kf_contents *contents, kf_error *error);

/* Tells link inputs by their contents, and fails when a wrapper points at no whole fatbin. */
kf_status kf_unnamed_find_roles(kf_range file, const kf_wrappers *wrappers, kf_contents *contents,
                                kf_error *error);

/* Cubins that lie in a host file's data in no fatbin, as they are or each in a zstd frame.
 * Adds each as an unregistered module. `file` is the range that the binary was read from. */
kf_status kf_binary_add_loose_cubins(kf_binary *binary, kf_range file, kf_error *error);

/* Whole PTX modules that a program keeps as text, as Rust, Go, OptiX and bin2c do. */

#define KF_PTX_MARK ".version"

/* The size of the module that starts `text`, which other text may follow with no NUL between. 0 unless the
 * module is whole and defines a kernel, which the fragments and templates in a compiler do not. `*looked_at`
 * is how many bytes that took. */
size_t kf_ptx_module_size(const kf_view *text, size_t *looked_at);

/* Describes such a module at the start of `rest`. The image's size is 0 when there is none. */
kf_status kf_embedded_ptx_describe(kf_range rest, kf_image *image, size_t *looked_at, kf_error *error);

#endif
