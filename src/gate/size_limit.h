/* Which downloads are larger than a limit, and which targets to drop so that they fit. */
#ifndef KF_GATE_SIZE_LIMIT_H
#define KF_GATE_SIZE_LIMIT_H

#include "survey/setups.h"

typedef struct kf_excess {
    const kf_download *download;
    kf_target_set dropped, kept; /* in the pool */
    uint64_t bytes_after;        /* an estimate; still above the limit if no choice of targets will do */
    kf_setups lost, need_jit;    /* the types of GPU that pay for it */
    bool loses_future_gpus;
    bool may_recompress; /* most of its device code is not compressed with zstd */
} kf_excess;

typedef struct kf_size_check {
    uint64_t limit;
    KF_ARRAY(kf_excess) excesses;
} kf_size_check;

/* "100MB" is 100,000,000 bytes, and "100MiB" and "100M" are 104,857,600. */
kf_status kf_size_parse(const char *text, uint64_t *bytes, kf_error *error);

/* The survey must have its downloads and images. The GPUs of its setups keep their code. */
kf_size_check kf_check_size(kf_pool *pool, const kf_survey *survey, uint64_t limit);

#endif
