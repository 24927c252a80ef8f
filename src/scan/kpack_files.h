/* Finds the code of a binary that ROCm has split, in the kpack files on disk beside it. */
#ifndef KF_SCAN_KPACK_FILES_H
#define KF_SCAN_KPACK_FILES_H

#include "formats/binary.h"
#include "tree/roots.h"

/* Gives the binary at `place` the modules that those files hold for it, as targets only. Where they hold
 * none, the binary stays as it is. */
kf_status kf_add_kpack_modules(kf_binary *binary, kf_place place, kf_error *error);

#endif
