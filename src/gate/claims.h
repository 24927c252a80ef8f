/* Whether files hold all the targets that a list claims for them.
 *
 * A file must have each target, and each of its modules must load on the GPU that the target stands for. The
 * second test is an ordinary verdict on a hidden setup, so code for other GPUs and expected gaps are excused.
 */
#ifndef KF_GATE_CLAIMS_H
#define KF_GATE_CLAIMS_H

#include "survey/setups.h"
#include "target/target_list.h"

typedef struct kf_shortfall {
    const kf_file *file; /* NULL when no file has the target; of a static library, the first object */
    kf_target target;
    kf_standing
        standing;    /* `fails` if the file lacks the target, `partial` if some modules do; or `unknown` */
    bool is_in_file; /* so only some of its modules lack it, even where that makes all of them fail */
} kf_shortfall;

typedef struct kf_claims {
    const char *text;
    int toolkit; /* 0: the newest that built the files */
    kf_target_list list;
    KF_ARRAY(kf_shortfall) shortfalls; /* in the order of the files, and in the survey's pool */
} kf_claims;

/* The GPU on which a target is tried. For plain PTX, that is one newer than any machine code. */
kf_target kf_gpu_of_claim(kf_target claim);

/* Appends the hidden setups. */
kf_status kf_claims_add_setups(kf_pool *pool, const kf_claims *claims, kf_setups *setups, kf_error *error);

/* Fills in the list and the shortfalls from the survey's rulings, and removes the hidden setups from it. */
kf_status kf_claims_check(kf_claims *claims, kf_survey *survey, kf_error *error);

void kf_claims_free(kf_claims *claims);

#endif
