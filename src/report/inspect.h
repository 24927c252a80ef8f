/* The report of `inspect`. */
#ifndef KF_REPORT_INSPECT_H
#define KF_REPORT_INSPECT_H

#include "gate/growth.h"
#include "report/style.h"
#include "survey/survey.h"
#include <jansson.h>

typedef struct kf_inspect_report {
    const kf_survey *survey;
    const kf_growth *growth;         /* with a baseline; else NULL */
    bool images, kernels, templates; /* the survey must have kept them */
    bool verbose;
    kf_style style;
    /* Called after each kernel, and may empty `out`. False once nobody reads the report. */
    bool (*flush)(kf_text *out);
} kf_inspect_report;

void kf_inspect_write_json(kf_text *out, const kf_inspect_report *report);
void kf_inspect_write_text(kf_text *out, const kf_inspect_report *report);
void kf_inspect_write_html(kf_text *out, const kf_inspect_report *report, const char *subject);

void kf_write_kernels(kf_text *out, const kf_inspect_report *report, const kf_file *file);
void kf_write_templates(kf_text *out, const kf_inspect_report *report, const kf_file *file);

const char *kf_compression_name(kf_compression compression);
const char *kf_role_name(kf_role role);

/* The device code of a survey, added up. */

/* Whether the bytes in a download are known, and are not just the stored ones. */
bool kf_download_differs(const kf_target_set *targets);

/* A row for each target with its share of the stored bytes, and their total. */
void kf_write_target_table(kf_text *out, const kf_target_set *targets);

/* The sums by target, by package and by file. */
void kf_write_inspect_totals(kf_text *out, const kf_survey *survey);

json_t *kf_inspect_totals_json(const kf_survey *survey);

/* Against a baseline. */

void kf_growth_write_text(kf_text *out, const kf_inspect_report *report);
json_t *kf_growth_json(const kf_growth *growth);

/* The sentences on the whole release. */
void kf_growth_add_summary(kf_text *out, const kf_growth *growth);

/* "+1.5 MiB", padded to `columns`. */
void kf_text_add_difference(kf_text *out, const uint64_t bytes[2], int columns);

#endif
