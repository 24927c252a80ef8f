/* The parts of `check`'s text report. */
#ifndef KF_REPORT_CHECK_TEXT_H
#define KF_REPORT_CHECK_TEXT_H

#include "report/check.h"

void kf_write_advice(kf_text *out, kf_style style, int indent, const kf_ruling *ruling);

/* Many files on one GPU: the answer, then the files that do not simply run, by cause and package. */
void kf_write_grouped(kf_text *out, const kf_check_report *report, size_t setup);

#endif
