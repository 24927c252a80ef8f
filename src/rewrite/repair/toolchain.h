/* Finds the ptxas, and the nvlink beside it, that can do a job. */
#ifndef KF_REWRITE_REPAIR_TOOLCHAIN_H
#define KF_REWRITE_REPAIR_TOOLCHAIN_H

#include "rewrite/rewrite.h"
#include "tree/roots.h"

typedef struct kf_toolchain {
    const char *ptxas;
    const char *nvlink;    /* may be NULL */
    int version;           /* 0 for a script in a dry run, which asks no program */
    const char *objection; /* why it is not run; NULL when it may be */
    uint64_t size;         /* of ptxas, which tells two builds of one version apart */
} kf_toolchain;

typedef struct kf_toolchains {
    KF_ARRAY(kf_toolchain) all; /* in the order of preference */
} kf_toolchains;

/* Only --ptxas, if that is given. Otherwise those of kernfit's own environment, of the active one, and of
 * installed toolkits, unless another user could have put them there. A dry run starts no program. */
kf_status kf_find_toolchains(kf_pool *pool, const kf_system *system, const kf_rewrite_options *options,
                             kf_toolchains *found, kf_error *error);

typedef struct kf_toolchain_need {
    int oldest, newest; /* versions; 0 for no bound */
    int preferred_major;
    bool links;
} kf_toolchain_need;

/* Refuses with the command that installs one, when none will do. */
kf_status kf_choose_toolchain(const kf_toolchains *found, kf_toolchain_need need, const kf_toolchain **chosen,
                              kf_error *error);

#endif
