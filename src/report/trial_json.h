#ifndef KF_REPORT_TRIAL_JSON_H
#define KF_REPORT_TRIAL_JSON_H

#include "report/json.h"

#include <kernfit/verdict.h>

/* Adds "trial" to a result's entry, if it had one. */
void kf_json_add_trial(json_t *entry, const kf_result *result);

#endif
