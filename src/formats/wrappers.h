/* The records through which the CUDA runtime registers fatbins. They tell which module is the result of a
 * device link, and, where sections have no names, which modules are registered at all. */
#ifndef KF_FORMATS_WRAPPERS_H
#define KF_FORMATS_WRAPPERS_H

#include "formats/contents.h"
#include "formats/reader.h"

#define KF_WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define KF_HIP_WRAPPER_MAGIC "FPIH"

enum { KF_WRAPPER_SIZE = 24, KF_WRAPPER_POINTER = 8, KF_WRAPPER_PLAIN = 1, KF_WRAPPER_LINKED = 2 };

typedef struct kf_wrapper {
    uint64_t offset;  /* its own, in the file */
    uint64_t pointer; /* to its fatbin, as stored; 0 when a relocation supplies it */
    uint64_t fatbin;  /* the offset that the pointer stands for; 0 until the host format finds it */
    bool linked;
} kf_wrapper;

typedef KF_ARRAY(kf_wrapper) kf_wrappers;

/* Adds the wrappers in `range`. */
kf_status kf_wrappers_find(kf_range range, kf_wrappers *wrappers, kf_error *error);

/* Sets the roles of the fatbin modules, which must be in file order. */
void kf_wrappers_assign_roles(const kf_wrappers *wrappers, kf_contents *contents);

#endif
