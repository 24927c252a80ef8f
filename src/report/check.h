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
    bool is_gate; /* so whoever reads it builds the files */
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

/* The report of `check --baseline`: what a release lost. */

json_t *kf_comparison_json(const kf_comparison *comparison, const kf_survey *survey);

void kf_comparison_write_text(kf_text *out, const kf_check_report *report);

/* The "supports" list of `inspect`, from which a baseline is read. */
json_t *kf_supports_json(const kf_survey *survey, const kf_file *file);

/* The report of `check PATH --targets LIST`. */

void kf_claims_write_text(kf_text *out, const kf_check_report *report);

json_t *kf_claims_json(const kf_claims *claims);

/* The report of `check --max-size`. */

void kf_size_check_write_text(kf_text *out, const kf_check_report *report);

json_t *kf_size_check_json(const kf_size_check *check);

/* `check --for github`: annotations and a job summary for GitHub Actions. */

/* Workflow commands, one a line. Nothing else is written, so no name from a file can start a command. */
void kf_check_write_annotations(kf_text *out, const kf_check_report *report);

/* Markdown, in which the report is preformatted text. */
void kf_check_write_job_summary(kf_text *out, const kf_check_report *report);

/* The report of `check --fleet`: which machines run it, for people and for schedulers. */

/* The value of Slurm's --exclude. Fails, and adds nothing, if a machine has no name that Slurm could know. */
kf_status kf_text_add_slurm_exclude(kf_text *text, const kf_placement *placement, kf_error *error);

/* The value of a pod's spec.affinity. Fails if no machine runs it, or one that does has no name. */
kf_status kf_kubernetes_affinity(const kf_placement *placement, json_t **affinity, kf_error *error);

json_t *kf_fleet_json(const kf_placement *placement);

/* "3 machines: node[01-03]". Unless `whole`, a long list is cut. */
void kf_text_add_hosts(kf_text *out, const kf_words *hosts, bool whole);

/* The same, cut with the remark that `option` lists all. */
void kf_text_add_some_hosts(kf_text *out, const kf_words *hosts, const char *option);

/* "12 run it, 3 do not, and 1 could not be judged." */
void kf_text_add_placement(kf_text *out, const kf_placement *placement);

void kf_fleet_write_text(kf_text *out, const kf_check_report *report);

#endif
