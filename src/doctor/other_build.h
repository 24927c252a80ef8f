/* The command that replaces a framework with a build that suits the GPU. */
#ifndef KF_DOCTOR_OTHER_BUILD_H
#define KF_DOCTOR_OTHER_BUILD_H

#include "doctor/builds.h"
#include "doctor/diagnosis.h"

/* What is installed now, and has to go or come along. */
typedef struct kf_present {
    kf_words distributions;               /* the framework and its plug-ins */
    const char *torchvision, *torchaudio; /* their versions; NULL for one that is not installed */
} kf_present;

/* Where no build suits, the fix says what would help, and there is no command. */
kf_cure kf_other_build(kf_pool *pool, const kf_wish *wish, const kf_present *present);

/* "torchvision==0.21.0" for that companion of torch 2.6.0. Its bare name where the releases are not in step.
 */
const char *kf_companion_of_torch(kf_pool *pool, const char *companion, const char *torch_version);

/* The URL of the index for one of PyTorch's builds, such as cu126. */
const char *kf_torch_index(kf_pool *pool, const char *variant, const char *version);

/* The requirement that keeps to a cuDNN with code for all of the GPUs; NULL when the newest has it. */
const char *kf_cudnn_for(const kf_setups *setups);

/* "2.6.0" for 2.6.0+cu124. */
const char *kf_public_version(kf_pool *pool, const char *version);

#endif
