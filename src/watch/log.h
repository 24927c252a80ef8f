/* What a watched program's loader and driver did, as read from its log. */
#ifndef KF_WATCH_LOG_H
#define KF_WATCH_LOG_H

#include "support/pool.h"
#include "watch/layout.h"

typedef struct kf_event {
    kf_event_facts facts;
    kf_event_tally tally;
    const char *name, *file, *caller; /* each may be empty */
    bool launches_followed;           /* in the process that had it last */
} kf_event;

typedef struct kf_log {
    KF_ARRAY(kf_event) events; /* in the order in which each first happened */
    uint64_t launches, graphs, transfers;
    bool saw_first_process;
    bool is_partial; /* it ran full, or the program wrote over it */
} kf_log;

/* The program could write anything there, so nothing is trusted. The texts point into `bytes`. */
kf_log kf_log_read(kf_pool *pool, const uint8_t *bytes, size_t size);

/* The latest event of a kind; NULL when there is none. */
const kf_event *kf_log_latest(const kf_log *log, kf_event_kind kind);

static inline bool kf_log_shows_work(const kf_log *log) {
    return log->launches || log->graphs || log->transfers;
}

#define KF_EACH_EVENT(event, log)                                                                            \
    for (const kf_event *(event) = (log)->events.items;                                                      \
         (event) && (event) < (log)->events.items + (log)->events.count; (event)++)

#endif
