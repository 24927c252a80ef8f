/* Which drivers and toolkits a GPU, or code for it, needs. */
#ifndef KF_VERDICT_VERSION_BOUNDS_H
#define KF_VERDICT_VERSION_BOUNDS_H

#include "base/text.h"
#include "verdict/judgement.h"

kf_span kf_drivers_for_gpu(int capability);
kf_span kf_toolkits_for_gpu(int capability);

/* The oldest driver that knows the GPU and runs the code which fits it. */
int kf_oldest_driver(const kf_judgement *judgement);

/* The oldest driver that runs a binary's machine code, and the oldest that also compiles all its PTX. */
kf_span kf_drivers_for_contents(const kf_contents *contents);

/* "R535 (CUDA 12.2)". */
void kf_text_add_driver_branch(kf_text *text, int cuda);

#endif
