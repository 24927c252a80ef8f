/* ROCm's environment variables, read as its runtime (ROCr) and HIP read them. */
#ifndef KF_MACHINE_AMD_VARIABLES_H
#define KF_MACHINE_AMD_VARIABLES_H

#include "machine/kfd.h"
#include "machine/variables.h"

/* Applies ROCR_VISIBLE_DEVICES, and to what that leaves HIP_VISIBLE_DEVICES or else CUDA_VISIBLE_DEVICES.
 * Gives the name of the variable that left no GPU, or NULL. */
const char *kf_select_visible_amd(kf_selection *selection, const kf_kfd_view *view);

typedef struct kf_amd_override {
    char variable[40];
    const char *value; /* NULL when none is set */
    int arch;          /* 0 when the value is not of the form 10.3.0 */
} kf_amd_override;

kf_amd_override kf_read_amd_override(const kf_kfd_gpu *gpu);

/* The target ID that ROCm gives the GPU when it takes its processor to be `arch`. */
kf_target kf_amd_target_in_process(const kf_kfd_view *view, const kf_kfd_gpu *gpu, int arch);

#endif
