/* A binary that no single GPU could load whole must choose among its modules at run time. */
#ifndef KF_VERDICT_RUN_TIME_CHOICE_H
#define KF_VERDICT_RUN_TIME_CHOICE_H

#include "verdict/witness.h"

typedef enum kf_choosing {
    KF_DOES_NOT_CHOOSE,
    KF_SHOULD_CHOOSE, /* no GPU could load it whole, but nothing shows that it asks which GPU it has */
    KF_CHOOSES,
} kf_choosing;

/* Whether the binary is such a one, and serves this GPU: the GPU loads its general modules, and more than a
 * few stray ones. */
kf_status kf_chooses_at_run_time(const kf_judgement *judgement, kf_choosing *choosing);

/* Whether a module in which nothing fits looks like one that such a binary keeps for other GPUs. */
bool kf_may_be_for_other_gpus(const kf_judgement *judgement, size_t module);

#endif
