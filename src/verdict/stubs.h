/* Kernels that load, but whose body for this GPU is only a stub. They count only when the caller asks about
 * particular kernels, or for a search: a healthy library has many, and never launches them. */
#ifndef KF_VERDICT_STUBS_H
#define KF_VERDICT_STUBS_H

#include "verdict/judgement.h"

/* Fills `judgement->stubs` from the classified modules. */
kf_status kf_find_stubs(kf_judgement *judgement);

#endif
