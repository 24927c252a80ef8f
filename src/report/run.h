/* The report of `run`. */
#ifndef KF_REPORT_RUN_H
#define KF_REPORT_RUN_H

#include "doctor/run.h"
#include "report/style.h"

#include <jansson.h>

/* Nothing for a healthy run, unless `is_verbose`. */
void kf_run_write_text(kf_text *out, kf_style style, const kf_run_report *report, bool is_verbose);

json_t *kf_run_json(const kf_run_report *report, bool with_libraries);

#endif
