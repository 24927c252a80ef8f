/* The device code of a survey, added up. */
#ifndef KF_REPORT_INSPECT_TOTALS_H
#define KF_REPORT_INSPECT_TOTALS_H

#include "survey/survey.h"

#include <jansson.h>

/* A row for each target with its share of the stored bytes, and their total. */
void kf_write_target_table(kf_text *out, const kf_target_set *targets);

/* The sums by target, by package and by file. */
void kf_write_inspect_totals(kf_text *out, const kf_survey *survey);

json_t *kf_inspect_totals_json(const kf_survey *survey);

#endif
