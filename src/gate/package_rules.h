/* How the other files of a survey bear on one file's verdict. */
#ifndef KF_GATE_PACKAGE_RULES_H
#define KF_GATE_PACKAGE_RULES_H

#include "scan/inputs.h"
#include "survey/survey.h"

/* Keeps NVIDIA's setups when there is no code at all. Call it before the rules are applied. */
void kf_drop_setups_of_absent_vendors(kf_survey *survey);

/* Gives each result its ruling. docs/rules.md states the rules. */
kf_status kf_apply_package_rules(kf_survey *survey, const kf_inputs *inputs, bool strict, kf_error *error);

/* A file of device code alone, which a program loads when it chooses to. One with a library's name stands for
 * that library. */
bool kf_is_loose_code(const kf_file *file);

#endif
