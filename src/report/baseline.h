/* The report of `check --baseline`: what a release lost. */
#ifndef KF_REPORT_BASELINE_H
#define KF_REPORT_BASELINE_H

#include "report/check.h"

json_t *kf_comparison_json(const kf_comparison *comparison, const kf_survey *survey);

void kf_comparison_write_text(kf_text *out, const kf_check_report *report);

/* The "supports" list of `inspect`, from which a baseline is read. */
json_t *kf_supports_json(const kf_survey *survey, const kf_file *file);

#endif
