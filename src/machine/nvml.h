/* The machine as NVML sees it: every GPU that this process may open, whatever CUDA's variables say. */
#ifndef KF_MACHINE_NVML_H
#define KF_MACHINE_NVML_H

#include "base/array.h"

#include <kernfit/machine.h>

enum {
    KF_NVML_MISSING = -1, /* ours: there is no library, or it lacks a function that we need */
    KF_NVML_SUCCESS = 0,
    KF_NVML_NO_PERMISSION = 4,
    KF_NVML_DRIVER_NOT_LOADED = 9,
    KF_NVML_VERSION_MISMATCH = 18,
};

typedef struct kf_nvml_view {
    int result; /* NVML's first refusal; with one, `gpus` may be incomplete */
    char driver_version[28];
    KF_ARRAY(kf_device) gpus;      /* in PCI order */
    KF_ARRAY(kf_device) instances; /* MIG instances: only the UUID and memory */
    unsigned empty_mig_gpus;       /* in MIG mode, with no instance */
    unsigned first_empty_mig_gpu;  /* its index */
} kf_nvml_view;

/* Starts NVML, reads it and, unless `exiting`, shuts it down. Free `view` whatever this returns. */
kf_status kf_nvml_read(kf_nvml_view *view, const char *root, bool exiting, kf_error *error);

void kf_nvml_free(kf_nvml_view *view);

#endif
