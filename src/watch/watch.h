/* Runs a program with the recorder in each of its processes. */
#ifndef KF_WATCH_WATCH_H
#define KF_WATCH_WATCH_H

#include "watch/log.h"

typedef struct kf_watch_request {
    const char *const *arguments; /* they end with NULL */
    void (*before_start)(void);   /* called in the new process; may be NULL */
    /* With a limit it is a trial: it has no input, its output is kept, and its children end with it. Without
     * one it takes over this process's input and output, and gets its signals. */
    unsigned seconds;
} kf_watch_request;

typedef struct kf_watched {
    kf_log log;
    int start_problem; /* an errno value, if the program did not start */
    int exit_status;   /* as a shell gives it, so 128 + `signal` after one */
    int signal;
    bool was_stopped;   /* from outside, so its status says nothing of its health */
    bool is_late;       /* it passed its limit */
    const char *output; /* the end of a trial's */
} kf_watched;

/* Fails, before anything has run, where nothing can be watched. No other thread may be running. */
kf_status kf_watch(kf_pool *pool, const kf_watch_request *request, kf_watched *watched, kf_error *error);

static inline bool kf_has_failed(const kf_watched *watched) {
    return watched->exit_status && !watched->was_stopped;
}

#endif
