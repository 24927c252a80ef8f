/* ROCm's kpack: device code that was moved out of its binaries into an archive, normally one for each
 * processor. Each module has a key such as "lib/librocblas.so#0". */
#ifndef KF_FORMATS_KPACK_H
#define KF_FORMATS_KPACK_H

#include "formats/contents.h"
#include "formats/reader.h"

#define KF_KPACK_MAGIC "KPAK"

/* Adds the archive's modules. With a `binary`, only those of that name. The section of each is its key. */
kf_status kf_kpack_read(kf_range file, const char *binary, kf_contents *contents, kf_error *error);

/* Reads the section that is left in a binary. Sets `contents->kpack`, and adds a module like `model` with one
 * image of unknown kind, which stands for the code that is elsewhere. */
kf_status kf_kpack_read_reference(kf_range section, kf_module model, kf_contents *contents, kf_error *error);

#endif
