/* The report of `check --baseline`: what a release lost. */
#ifndef KF_REPORT_BASELINE_H
#define KF_REPORT_BASELINE_H

#include "gate/baseline.h"
#include "report/check.h"

typedef enum kf_loss_kind { KF_LOSS_GPU, KF_LOSS_DRIVER, KF_LOSS_JIT, KF_LOSS_UNKNOWN } kf_loss_kind;

typedef struct kf_loss {
    kf_loss_kind kind;
    size_t setup;
    kf_verdict was;
    const kf_file *file;      /* NULL when no device code is left */
    const char *earlier_path; /* NULL for a file that is new */
} kf_loss;

/* All zeros is an empty comparison. */
typedef struct kf_comparison {
    const char *path; /* of the baseline */
    const kf_baseline *baseline;
    KF_ARRAY(kf_loss) losses; /* by kind, then by setup */
    kf_words gone;            /* files of the baseline that have no counterpart */
} kf_comparison;

/* Fills the lists of a comparison whose baseline is set. The survey's setups must be the baseline's. */
kf_status kf_compare(kf_comparison *comparison, const kf_survey *survey, kf_policy policy, kf_error *error);
void kf_comparison_free(kf_comparison *comparison);

int kf_comparison_exit_status(const kf_comparison *comparison, const kf_survey *survey, kf_policy policy);

/* NULL when memory runs out. */
json_t *kf_comparison_json(const kf_comparison *comparison, const kf_survey *survey);

void kf_comparison_write_text(kf_text *out, const kf_check_report *report);

/* The "supports" list of `inspect`, from which a baseline is read. NULL when memory runs out. */
json_t *kf_supports_json(const kf_survey *survey, const kf_file *file);

#endif
