/* What a release lost, against the baseline of an earlier one. */
#ifndef KF_GATE_COMPARISON_H
#define KF_GATE_COMPARISON_H

#include "gate/baseline.h"
#include "gate/policy.h"
#include "survey/survey.h"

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
    const kf_baseline *baseline;
    KF_ARRAY(kf_loss) losses; /* by kind, then by setup */
    kf_words gone;            /* files of the baseline that have no counterpart */
} kf_comparison;

/* The survey's setups must be the baseline's. */
kf_comparison kf_compare(kf_pool *pool, const kf_baseline *baseline, const kf_survey *survey,
                         kf_policy policy);

/* Which file of a new release stands for one of an earlier release, whatever versions their paths hold. */

/* A survey's readable files, sorted so that a match takes logarithmic time. */
typedef KF_ARRAY(struct kf_indexed_file) kf_file_index;

kf_file_index kf_file_index_build(kf_pool *pool, const kf_survey *survey);

/* Of the files whose name is the same but for versions, the one whose path is most alike. NULL if
 * there is none. */
const kf_file *kf_baseline_match(const kf_file_index *index, const char *earlier_path);

#endif
