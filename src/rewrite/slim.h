/* `slim` as a rewriter, for a caller that has a binary and no path. */
#ifndef KF_REWRITE_SLIM_H
#define KF_REWRITE_SLIM_H

#include "rewrite/plan/selection.h"
#include "rewrite/rewriter.h"

typedef struct kf_slimmer {
    kf_rewriter rewriter;
    kf_loaders loaders;
    kf_pool pool;
    kf_setups every_type;
} kf_slimmer;

/* Close it in any case. */
void kf_slimmer_open(const kf_rewrite_options *options, kf_slimmer *slimmer);
void kf_slimmer_close(kf_slimmer *slimmer);

#endif
