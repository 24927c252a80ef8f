/* Kernels that load, but whose body for this GPU is only a stub. A healthy library has many, and never launches them. So they count only when no kernel works, or when the caller asks about particular kernels. */
#ifndef KF_VERDICT_STUBS_H
#define KF_VERDICT_STUBS_H

#include "verdict/judgement.h"

/* Fills `judgement->stubs` from the classified modules. */
kf_status kf_find_stubs(kf_judgement *judgement);

#endif
