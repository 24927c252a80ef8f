#ifndef KF_VERDICT_MODULES_H
#define KF_VERDICT_MODULES_H

#include "verdict/judgement.h"

/* Gives each module its choice of image and its fate. */
kf_status kf_find_fates(kf_judgement *judgement);

/* Whether the module holds code for the GPU's vendor, or may. */
bool kf_module_is_for_vendor(const kf_judgement *judgement, size_t module);

bool kf_has_role(const kf_judgement *judgement, kf_role role);

#endif
