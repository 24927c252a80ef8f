/* What the other files of a survey change about one file's verdict. */
#ifndef KF_GATE_PACKAGE_RULES_H
#define KF_GATE_PACKAGE_RULES_H

#include "scan/inputs.h"
#include "survey/survey.h"

/* Keeps NVIDIA's setups when there is no code at all. */
void kf_drop_setups_of_absent_vendors(kf_survey *survey);

/* Code for the other vendor is `none` beside code for this one, and a build that its package would not
 * choose is an expected gap beside one that runs. */
kf_status kf_apply_package_rules(kf_survey *survey, const kf_inputs *inputs, bool strict, kf_error *error);

#endif
