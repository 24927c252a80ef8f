/* A Jetson's driver comes only with JetPack, so advice for one never names a desktop driver. */
#ifndef KF_ADVICE_JETSON_H
#define KF_ADVICE_JETSON_H

#include "base/text.h"

#include <kernfit/target.h>

/* The first driver for this GPU that supports `cuda`: "R560 (CUDA 12.6)", or "JetPack 6.1 (CUDA 12.6)". */
void kf_text_add_driver_for(kf_text *text, kf_target gpu, int cuda);

/* Whether the GPU is a Jetson's, and its last JetPack is too old for `cuda`. */
bool kf_is_past_last_jetpack(kf_target gpu, int cuda);

/* "move to JetPack 6.1 (CUDA 12.6) or newer, ..." */
void kf_text_add_jetpack_upgrade(kf_text *text, kf_target gpu, int cuda);

/* The sentence that ends a warning about code from a toolkit that is newer than a Jetson's driver. */
void kf_text_add_jetpack_precaution(kf_text *text, kf_target gpu, int toolkit);

#endif
