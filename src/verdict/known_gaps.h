#ifndef KF_VERDICT_KNOWN_GAPS_H
#define KF_VERDICT_KNOWN_GAPS_H

#include <kernfit/verdict.h>

typedef struct kf_known_gap {
    kf_gap gap;
    /* The capabilities on which the project does use this code, so that it is no gap. 0 is no bound, and a
     * row with neither is a gap on every GPU. */
    int used_from, used_to;
} kf_known_gap;

const kf_known_gap *kf_known_gaps(size_t *count);

#endif
