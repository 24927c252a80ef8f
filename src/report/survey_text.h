/* The parts of a survey that every text report carries. */
#ifndef KF_REPORT_SURVEY_TEXT_H
#define KF_REPORT_SURVEY_TEXT_H

#include "report/style.h"
#include "survey/survey.h"

/* A paragraph of text that may come from outside. */
void kf_write_note(kf_text *out, kf_style style, const char *note);

void kf_write_survey_notes(kf_text *out, kf_style style, const kf_survey *survey);
void kf_write_no_device_code(kf_text *out, const kf_survey *survey);

#endif
