/* The parts of a survey that every report carries. */
#ifndef KF_REPORT_SURVEY_H
#define KF_REPORT_SURVEY_H

#include "report/json.h"
#include "report/style.h"
#include "survey/survey.h"
#include <kernfit/verdict.h>

/* A paragraph of text that may come from outside. */
void kf_write_note(kf_text *out, kf_style style, const char *note);

void kf_write_survey_notes(kf_text *out, kf_style style, const kf_survey *survey);

/* The same without the caveat, for a report in which nothing passes. */
void kf_write_notes_of_failure(kf_text *out, kf_style style, const kf_survey *survey);
void kf_write_no_device_code(kf_text *out, const kf_survey *survey);

/* Adds "trial" to a result's entry, if it had one. */
void kf_json_add_trial(json_t *entry, const kf_result *result);

/* Adds "errors", "notes" and "missing_libraries". */
void kf_json_add_survey(json_t *report, const kf_survey *survey);

/* The name of the package that owns a file, or null. */
json_t *kf_json_package(const kf_file *file);

json_t *kf_json_words(const kf_words *words);

#endif
