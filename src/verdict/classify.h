#ifndef KF_VERDICT_CLASSIFY_H
#define KF_VERDICT_CLASSIFY_H

#include "verdict/judgement.h"

/* Gives each module its outcome, from its fate. A module without kernels is ignored, and one for other GPUs
 * is set aside. */
kf_status kf_classify_modules(kf_judgement *judgement);

#endif
