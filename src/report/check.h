/* The report of `check`. */
#ifndef KF_REPORT_CHECK_H
#define KF_REPORT_CHECK_H

#include "report/style.h"
#include "survey/survey.h"

#include <jansson.h>

typedef struct kf_check_report {
    const kf_survey *survey;
    const char *subject;  /* what was checked, for the heading of a report on many files */
    const char *preamble; /* why this machine's GPUs are not the ones judged; may be NULL */
    bool overview;        /* one line for each GPU, as for "all" */
    bool modules;         /* what happens to each module; the survey must have kept loads and images */
    bool verbose;
    kf_style style;
    const struct kf_placement *placement;   /* with a fleet; see report/fleet.h */
    const struct kf_comparison *comparison; /* with a baseline; see report/baseline.h */
} kf_check_report;

/* Which verdicts pass, beyond the defaults. Each set has bit (1 << verdict). */
typedef struct kf_policy {
    unsigned allowed, denied;
    bool needs_device_code;
} kf_policy;

static inline bool kf_result_counts(const kf_result *result) {
    return !result->expected_gap;
}

/* The worst verdict that counts, for one setup or for all. Input that could not be read is `unknown`. */
kf_verdict kf_setup_verdict(const kf_survey *survey, size_t setup);
kf_verdict kf_survey_verdict(const kf_survey *survey);

size_t kf_survey_error_count(const kf_survey *survey);

/* Whether a kernel pattern was given, and no file has such a kernel. */
bool kf_survey_lacks_kernel(const kf_survey *survey);

int kf_check_exit_status(const kf_survey *survey, kf_policy policy);
int kf_setup_exit_status(const kf_survey *survey, size_t setup, kf_policy policy);

/* "no code for this GPU". */
const char *kf_reason_summary(kf_reason reason);

/* "GeForce GTX 1080 (6.1), driver 580.95 (CUDA 13.0)". */
void kf_text_add_setup(kf_text *text, const kf_setup *setup);

/* NULL when memory runs out. */
json_t *kf_check_json(const kf_check_report *report);

void kf_check_write_text(kf_text *out, const kf_check_report *report);

#endif
