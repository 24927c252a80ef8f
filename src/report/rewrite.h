/* The report of `slim` and `repair`. */
#ifndef KF_REPORT_REWRITE_H
#define KF_REPORT_REWRITE_H

#include "report/rewrite_rows.h"
#include "report/style.h"

#include <jansson.h>

typedef struct kf_rewrite_summary {
    const kf_rewrite_options *options;
    const kf_rewrite_report *report;
    bool repairs;
    bool all_run; /* every named GPU runs the result */
    bool verbose;
    kf_style style;
} kf_rewrite_summary;

void kf_rewrite_write_text(kf_text *out, const kf_rewrite_summary *summary);

/* That text without its tables. */
void kf_rewrite_write_outline(kf_text *out, const kf_rewrite_summary *summary, const kf_rewrite_rows *rows);

/* The part of that text which has the reasons and warnings. Files that fare alike share a line. */
void kf_rewrite_write_remarks(kf_text *out, const kf_rewrite_summary *summary);

/* The tables and the JSON of a container image. */
void kf_rewrite_write_image_sizes(kf_text *out, const kf_change *change);
void kf_rewrite_write_image_remains(kf_text *out, const kf_rewrite_summary *summary,
                                    const kf_image_account *image);
void kf_rewrite_write_second_copies(kf_text *out, const kf_rewrite_summary *summary,
                                    const kf_image_account *image);
json_t *kf_rewrite_image_json(const kf_image_account *image);

void kf_rewrite_write_html(kf_text *out, const kf_rewrite_summary *summary);

json_t *kf_rewrite_json(const kf_rewrite_summary *summary);

#endif
