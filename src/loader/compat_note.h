/* The note in which a forward-compatibility driver lists the drivers that it works with. */
#ifndef KF_LOADER_COMPAT_NOTE_H
#define KF_LOADER_COMPAT_NOTE_H

#include "formats/reader.h"
#include "target/forward_compatibility.h"

/* Reads it from an ELF file. A note that is absent or not understood leaves `compat` all zeros. */
kf_status kf_cuda_compat_read(kf_range file, kf_cuda_compat *compat, kf_error *error);

#endif
