/* What in a watched run may be a fault. The log and the outcome decide this, so a healthy run costs no scan.
 */
#ifndef KF_DOCTOR_RUN_SUSPECTS_H
#define KF_DOCTOR_RUN_SUSPECTS_H

#include "watch/watch.h"

/* A shorter wait for the JIT is not worth a word. */
#define KF_FELT_SECONDS 1.0

typedef KF_ARRAY(const kf_event *) kf_events;

typedef struct kf_suspects {
    const kf_watched *watched;
    const kf_event *start; /* the driver was not found, did not start or gave no context; may be NULL */
    kf_events needed;      /* libraries for whose lack another did not load */
    kf_events sought;      /* other GPU libraries that were never loaded, in any version */
    kf_events outside;     /* CUDA's libraries that a Python found outside its packages */
    kf_events not_loaded, faults, slow;
    const kf_event *last_try; /* the latest search for a GPU library, or cuInit; may be NULL */
    const char *blind_spot;   /* a sentence on what could not be watched; NULL when all could */
    bool is_idle;             /* it is known not to have used the GPU */
} kf_suspects;

kf_suspects kf_suspects_in(kf_pool *pool, const kf_watched *watched);

/* Whether files or the machine must be examined to judge the run. */
bool kf_needs_examination(const kf_suspects *suspects);

/* The file that holds an event's code, as far as that shows. It may be empty. */
static inline const char *kf_file_behind(const kf_event *event) {
    return *event->file ? event->file : event->caller;
}

/* The folder of Python packages that a file lies in; NULL when it is in none. */
const char *kf_site_of(kf_pool *pool, const char *path);

/* The time that one process spent on a slow event. */
double kf_seconds_of(const kf_event *event);

#endif
