/* AMD's GPUs as the kernel's compute driver, KFD, lists them. Only Linux has it. */
#ifndef KF_MACHINE_KFD_H
#define KF_MACHINE_KFD_H

#include "base/array.h"

#include <kernfit/machine.h>

typedef struct kf_kfd_gpu {
    kf_device device; /* its processor is 0 when the kernel does not say, and its features are not set */
    int node;         /* as ROCm counts: the CPUs and the GPUs that this process may open */
    bool has_sramecc;
} kf_kfd_gpu;

typedef struct kf_kfd_view {
    KF_ARRAY(kf_kfd_gpu) gpus; /* those whose render node this process may open, in ROCm's order */
    size_t withheld;           /* the others */
    bool has_card;             /* some GPU, of either kind, is known not to be part of a processor */
    bool has_device;           /* /dev/kfd exists */
    char denied_node[32];      /* /dev/kfd or a render node, which this process may not open; may be empty */
    long denied_group;         /* that owns it */
    long noretry;              /* amdgpu's parameter; -1 leaves it to each GPU */
} kf_kfd_view;

/* `root` as in system.h. Free `view->gpus.items` whatever this returns. */
kf_status kf_kfd_read(kf_kfd_view *view, const char *root, kf_error *error);

#endif
