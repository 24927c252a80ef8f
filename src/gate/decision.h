/* The one decision on a survey whose files have their rulings. Reports only print it. */
#ifndef KF_GATE_DECISION_H
#define KF_GATE_DECISION_H

#include "gate/claims.h"
#include "gate/comparison.h"
#include "gate/placement.h"
#include "gate/size_limit.h"

/* What to decide. At most one of `fleet` and `baseline` is set, and the survey's setups are then its own. */
typedef struct kf_gate {
    kf_policy policy;
    const kf_fleet *fleet;
    bool one_machine_is_enough; /* as for a scheduler */
    const kf_baseline *baseline;
    const kf_claims *claims; /* already checked; may be NULL */
    uint64_t max_size;       /* of a download; 0 for any */
} kf_gate;

typedef struct kf_decision {
    kf_answer answer;
    kf_verdict verdict; /* the worst that counts. Input that could not be judged is `unknown` */
    kf_tally *setups;   /* one for each setup */
    bool lacks_kernel;  /* a kernel pattern was given, and no file has such a kernel */
    bool is_unreadable; /* that, or some input could not be read. No policy accepts it */
    bool lacks_library;
    kf_placement placement;   /* with a fleet */
    kf_comparison comparison; /* with a baseline */
    kf_size_check size;       /* with a limit */
} kf_decision;

kf_decision kf_decide(kf_pool *pool, const kf_survey *survey, const kf_gate *gate);

#endif
