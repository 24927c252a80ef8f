/* The parts of `check`'s text report. */
#ifndef KF_REPORT_CHECK_TEXT_H
#define KF_REPORT_CHECK_TEXT_H

#include "report/causes.h"

/* A report as it is written. */
typedef struct kf_check_writer {
    kf_text *out;
    const kf_check_report *report;
    kf_words warnings; /* that it has given; free the items */
} kf_check_writer;

/* Writes a paragraph, unless it is a warning that the report has given already. */
void kf_write_once(kf_check_writer *writer, int indent, kf_advice advice);

void kf_write_advice(kf_text *out, const kf_check_report *report, int indent, const kf_file *file,
                     size_t setup);

/* All files on one setup. */
void kf_write_setup(kf_check_writer *writer, size_t setup);

/* Many files on one setup: the answer and the fix, then the files that do not run, by cause and package. */
void kf_write_grouped(kf_check_writer *writer, size_t setup);

/* A line for each range of GPUs that fare alike. */
void kf_write_overview(kf_text *out, const kf_check_report *report);

#define KF_TRIVIAL_JIT_WORDS "apart from a trivial amount of JIT"

#endif
