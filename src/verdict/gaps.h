/* Expected gaps: the list that ships with kernfit, and a project's own. */
#ifndef KF_VERDICT_GAPS_H
#define KF_VERDICT_GAPS_H

#include "verdict/witness.h"
#include <kernfit/verdict.h>

/* The entries that may cover single modules of one file on one GPU. */
typedef struct kf_gap_cover {
    KF_ARRAY(const kf_gap *) entries;
    int widest_reach; /* how many types of GPU the widest module with kernels runs on, if an entry asks */
} kf_gap_cover;

/* Free the cover in any case. */
kf_status kf_gap_cover_find(const kf_judgement *judgement, kf_gap_cover *cover);
void kf_gap_cover_free(kf_gap_cover *cover);

/* Gives NULL if no entry covers the module. */
kf_status kf_gap_of_module(const kf_judgement *judgement, const kf_gap_cover *cover, size_t module,
                           const kf_gap **gap);

/* The entry that makes a bad verdict expected, once the modules are classified; or NULL. */
const kf_gap *kf_gap_of_file(const kf_judgement *judgement);

static inline const char *kf_gap_reason(const kf_gap *gap) {
    return gap->reason ? gap->reason : "it is listed";
}

typedef struct kf_known_gap {
    kf_gap gap;
    /* The capabilities on which the project does use this code, so that it is no gap. 0 is no bound, and a
     * row with neither is a gap on every GPU. */
    int used_from, used_to;
} kf_known_gap;

const kf_known_gap *kf_known_gaps(size_t *count);

#endif
