/* The parts of a survey that every JSON report carries. */
#ifndef KF_REPORT_SURVEY_JSON_H
#define KF_REPORT_SURVEY_JSON_H

#include "report/json.h"
#include "survey/survey.h"

/* Adds "errors", "notes" and "missing_libraries". */
void kf_json_add_survey(json_t *report, const kf_survey *survey);

/* The name of the package that owns a file, or null. */
json_t *kf_json_package(const kf_file *file);

json_t *kf_json_words(const kf_words *words);

#endif
