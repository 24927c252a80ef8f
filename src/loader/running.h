/* What a running process has loaded, and under which variables. */
#ifndef KF_LOADER_RUNNING_H
#define KF_LOADER_RUNNING_H

#include "support/pool.h"

typedef struct kf_running {
    const char *program;
    const char *called_as; /* its first argument as a path, which for Python shows the environment */
    kf_words libraries;
    kf_words variables; /* "NAME=value", as they were when it started */
} kf_running;

kf_status kf_running_read(kf_pool *pool, const char *pid, kf_running *running, kf_error *error);

/* Replaces this process's variables that steer the loader, Python and CUDA with those of `running`. It must
 * start no program afterwards, which would load another user's libraries. */
kf_status kf_running_adopt_variables(kf_pool *pool, const kf_running *running, kf_error *error);

#endif
