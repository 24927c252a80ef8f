/* How the other files of a survey bear on one file's verdict. */
#ifndef KF_GATE_PACKAGE_RULES_H
#define KF_GATE_PACKAGE_RULES_H

#include "gate/loading.h"
#include "scan/inputs.h"

/* Keeps NVIDIA's setups when there is no code at all. Call it before the rules are applied. */
void kf_drop_setups_of_absent_vendors(kf_survey *survey);

/* Gives each result its ruling. docs/rules.md states the rules. Where it can matter, this finds out what
 * loads in the inputs that are folders, by the variables of `inputs->system`. */
void kf_apply_package_rules(kf_survey *survey, const kf_inputs *inputs, bool strict);

/* The same for a caller that has read the environment already. */
void kf_apply_rules_as_told(kf_survey *survey, const kf_inputs *inputs, kf_loads *loads);

/* Whether nothing in the file fits the GPU. A loose code file that fails in another way is never excused. */
static inline bool kf_is_for_other_gpus(const kf_result *result) {
    return result->verdict == KF_VERDICT_FAILS && result->reasons >> KF_REASON_NO_IMAGE & 1;
}

/* A file of device code alone, which a program loads when it chooses to. One with a library's name stands for
 * that library. */
bool kf_is_loose_code(const kf_file *file);

#endif
