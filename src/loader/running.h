/* What a running process has loaded, and under which variables. */
#ifndef KF_LOADER_RUNNING_H
#define KF_LOADER_RUNNING_H

#include "tree/roots.h"

typedef struct kf_running {
    const char *program;
    const char *called_as; /* its first argument as a path, which for Python shows the environment */
    kf_words libraries;
    kf_words variables; /* "NAME=value", as they were when it started */
} kf_running;

kf_status kf_running_read(kf_pool *pool, const char *pid, kf_running *running, kf_error *error);

#endif
