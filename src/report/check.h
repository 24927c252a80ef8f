/* The report of `check`. */
#ifndef KF_REPORT_CHECK_H
#define KF_REPORT_CHECK_H

#include "advice/reasons.h"
#include "gate/decision.h"
#include "report/style.h"

#include <jansson.h>

typedef struct kf_check_report {
    const kf_survey *survey;
    const kf_decision *decision;
    const char *subject;  /* what was checked, for the heading of a report on many files */
    const char *preamble; /* why this machine's GPUs are not the ones judged; may be NULL */
    bool overview;        /* one line for each GPU, as for "all" */
    bool modules;         /* what happens to each module; the survey must have kept loads and images */
    bool verbose;
    kf_style style;
    const kf_placement *placement;   /* the decision's, with a fleet; else NULL */
    const kf_comparison *comparison; /* the decision's, with a baseline; else NULL */
    const kf_claims *claims;         /* with files and a list of targets; else NULL */
} kf_check_report;

static inline kf_verdict kf_setup_verdict(const kf_check_report *report, size_t setup) {
    return report->decision->setups[setup].verdict;
}

/* Whether the report shows every file, with all of its advice. */
static inline bool kf_report_is_detailed(const kf_check_report *report) {
    return report->verbose || report->modules;
}

/* "GeForce GTX 1080 (6.1), driver 580.95 (CUDA 13.0)". */
void kf_text_add_setup(kf_text *text, const kf_setup *setup);

json_t *kf_check_json(const kf_check_report *report);

/* The files on each setup. */
void kf_check_write_text(kf_text *out, const kf_check_report *report);

/* That, or the report on the fleet or against the baseline if there is one. */
void kf_report_write_text(kf_text *out, const kf_check_report *report);

#endif
