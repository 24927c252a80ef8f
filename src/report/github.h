/* `check --for github`: annotations and a job summary for GitHub Actions. */
#ifndef KF_REPORT_GITHUB_H
#define KF_REPORT_GITHUB_H

#include "report/check.h"

/* Workflow commands, one a line. Nothing else is written, so no name from a file can start a command. */
void kf_check_write_annotations(kf_text *out, const kf_check_report *report);

/* Markdown, in which the report is preformatted text. */
void kf_check_write_job_summary(kf_text *out, const kf_check_report *report);

#endif
