/* What `kernfit repair` would do to each module, for one GPU and driver. */
#ifndef KF_VERDICT_REMEDY_H
#define KF_VERDICT_REMEDY_H

#include "verdict/judgement.h"

typedef enum kf_remedy_kind {
    KF_REMEDY_NONE, /* none is needed, or none is possible */
    KF_REMEDY_COMPILE,
    KF_REMEDY_LINK,       /* compile the link inputs, and link them into this module */
    KF_REMEDY_RECOMPRESS, /* store the machine code without zstd */
} kf_remedy_kind;

typedef struct kf_remedy {
    kf_remedy_kind kind;
    int image;        /* to compile or recompress */
    kf_target target; /* of the new machine code */
    int toolkit;      /* the oldest whose ptxas reads the PTX and knows that target */
} kf_remedy;

/* Fills `remedies`, which has room for each module. `*cures` is whether they leave no counted module that is
 * lacking or needs the JIT. */
kf_status kf_find_remedies(const kf_judgement *judgement, kf_remedy *remedies, bool *cures);

#endif
