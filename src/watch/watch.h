/* Runs a program with the recorder in each of its processes. */
#ifndef KF_WATCH_WATCH_H
#define KF_WATCH_WATCH_H

#include "watch/log.h"

enum { KF_MOST_AT_ONCE = 4 };

typedef struct kf_watch_request {
    const char *const *commands[KF_MOST_AT_ONCE]; /* the arguments of each end with NULL */
    size_t count;
    void (*before_start)(void); /* called in each new process; may be NULL */
    /* With a limit they are trials: they have no input, their output is kept, and their children end with
     * them. Without one, the only command takes over this process's input and output, and gets its signals.
     */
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

/* Fills in one of `watched` for each command. Fails, before anything has run, where nothing can be watched.
 * No other thread may be running. */
kf_status kf_watch(kf_pool *pool, const kf_watch_request *request, kf_watched *watched, kf_error *error);

static inline bool kf_has_failed(const kf_watched *watched) {
    return watched->exit_status && !watched->was_stopped;
}

#endif
