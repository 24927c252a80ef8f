/* `check --html`. */
#ifndef KF_REPORT_HTML_H
#define KF_REPORT_HTML_H

#include "report/causes.h"
#include "report/html_page.h"

void kf_check_write_html(kf_text *out, const kf_check_report *report);

/* A file, with its worst verdict and that of its package over all setups. */
typedef struct kf_page_row {
    const kf_file *file;
    kf_verdict verdict, package_verdict;
    uint64_t package_rank;
} kf_page_row;

/* The files by package, worst first. */
kf_page_row *kf_page_rows(kf_pool *pool, const kf_survey *survey, size_t *count);

void kf_html_write_packages(kf_text *out, const kf_check_report *report, const kf_page_row *rows,
                            size_t count);
void kf_html_write_chart(kf_text *out, const kf_survey *survey);

#endif
