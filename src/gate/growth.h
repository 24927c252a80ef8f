/* Why a release is larger or smaller than an earlier one, from the sizes in its `inspect --json`. */
#ifndef KF_GATE_GROWTH_H
#define KF_GATE_GROWTH_H

#include "survey/survey.h"

typedef enum kf_side { KF_BEFORE, KF_AFTER } kf_side;

typedef struct kf_change {
    const char *name;
    uint64_t bytes[2], download_bytes[2]; /* for each side; a template has only the first */
    size_t count[2];                      /* of a template's kernels, and else of images */
} kf_change;

typedef struct kf_changes {
    KF_ARRAY(kf_change *) list; /* once compared, the largest change first */
    kf_map by_name;
} kf_changes;

/* It lives in a pool. */
typedef struct kf_growth {
    const char *baseline;
    bool has_kernels, has_downloads; /* the baseline does */
    kf_change downloads;             /* all that a user fetches, in `bytes` */
    kf_change device_code;
    kf_changes targets, files, templates;
} kf_growth;

static inline int64_t kf_difference(const uint64_t bytes[2]) {
    return (int64_t)(bytes[KF_AFTER] - bytes[KF_BEFORE]);
}

/* Fills the earlier side. */
kf_status kf_growth_read(kf_pool *pool, const char *path, kf_growth *growth, kf_error *error);

/* Adds the later side. The survey must have its downloads, and its kernels if the baseline has. */
void kf_growth_compare(kf_pool *pool, const kf_survey *survey, kf_growth *growth);

#endif
