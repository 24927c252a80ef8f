/* Which libcuda a container gets. NVIDIA's toolkit adds the node's own, unless the image brings one. */
#ifndef KF_LOADER_CONTAINER_DRIVER_H
#define KF_LOADER_CONTAINER_DRIVER_H

#include "target/forward_compatibility.h"
#include "tree/roots.h"

typedef struct kf_own_driver {
    const char *path; /* without links; NULL when the image brings none that could be loaded */
    const char
        *folder; /* as the image names it, if it puts the file before the node's on every node; else NULL */
    bool is_by_variable; /* LD_LIBRARY_PATH does that, and not ld.so.conf */
    kf_cuda_compat compat;
} kf_own_driver;

/* One that the image forces on the loader, or else the one that the toolkit uses where it helps. */
kf_own_driver kf_own_driver_of(kf_pool *pool, const kf_system *root);

#endif
