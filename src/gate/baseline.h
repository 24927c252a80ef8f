/* What an earlier release ran on, from the "supports" lists of its `inspect --json`. */
#ifndef KF_GATE_BASELINE_H
#define KF_GATE_BASELINE_H

#include "survey/setups.h"

#define KF_HOW_TO_MAKE_A_BASELINE "make one with kernfit inspect --json"

/* That some code ran on a GPU, from some driver on. */
typedef struct kf_promise {
    kf_target gpu;
    kf_verdict verdict; /* native or jit */
    int oldest_driver;  /* 0 when none is known, as for AMD */
} kf_promise;

typedef KF_ARRAY(kf_promise) kf_promises;

typedef struct kf_baseline_file {
    const char *path;
    kf_promises promises;
} kf_baseline_file;

typedef struct kf_baseline {
    const char *path;
    KF_ARRAY(kf_baseline_file) files;
    kf_promises whole;        /* what all of its files ran on */
    size_t unread;            /* files that inspect could not read */
    bool covers_embedded_ptx; /* the first release of kernfit did not look for it */
} kf_baseline;

/* Which promises still matter. */
typedef struct kf_baseline_scope {
    const kf_setups *gpus; /* none: every GPU */
    int oldest_driver;     /* 0: every driver */
} kf_baseline_scope;

kf_status kf_baseline_read(kf_pool *pool, const char *path, kf_baseline_scope scope, kf_baseline *baseline,
                           kf_error *error);

/* Replaces `setups` with each promised GPU, under its oldest drivers and under one that is new enough. */
kf_status kf_baseline_setups(kf_pool *pool, const kf_baseline *baseline, kf_setups *setups, kf_error *error);

/* `count` when there is none. */
size_t kf_find_setup(const kf_setup *setups, size_t count, kf_target gpu, int driver);

#endif
