/* What a GPU's model says beyond its capability. */
#ifndef KF_TARGET_GPU_FACTS_H
#define KF_TARGET_GPU_FACTS_H

#include "target/gpu_models.h"
#include "target/host.h"

/* KF_MARKET_UNKNOWN for a GPU without a name, or with one that the tables lack. Forward compatibility is for
 * data-centre models, Jetsons and only some workstation cards. */
kf_market kf_gpu_market(const kf_gpu *gpu);

/* The processor of the only machines that have this model, such as AArch64 for a GH200. */
kf_host_processor kf_gpu_host_processor(const kf_gpu *gpu);

/* The first driver branch that lists the GPU, as a CUDA version; 0 when the tables lack it. A GPU without a
 * name gets that of the earliest model with its capability. */
int kf_gpu_first_driver(const kf_gpu *gpu);

#endif
