/* The log that all processes of a watched program share, as memory of a fixed size. Equal events are stored
 * once and counted, so neither time nor the number of processes makes it grow. An event counts only once its
 * slot is set, so a process may die at any moment. */
#ifndef KF_WATCH_LAYOUT_H
#define KF_WATCH_LAYOUT_H

#include <stdint.h>

/* "NAME PATH": the log is at PATH, as long as that link of /proc leads to a file of this name. */
#define KF_LOG_VARIABLE "KERNFIT_WATCH"

/* The stand-in for the driver needs a library of this name, and the auditor gives it the real one. */
#define KF_REAL_DRIVER "libkernfit-real-driver.so"

#define KF_LOG_MAGIC UINT64_C(0x31474f4c464b)
#define KF_NO_OFFSET UINT64_MAX

enum {
    KF_LOG_SIZE = 8 << 20,
    KF_LOG_SLOTS = 1 << 16,
    KF_LOG_TEXT_SIZE = 4096,
    KF_LANES = 64, /* each process has one, and shares it only where there are more processes than this */
};

typedef enum kf_event_kind {
    KF_EVENT_PROGRAM,     /* `file` started, and was called as `name` */
    KF_EVENT_UNWATCHED,   /* `file` could not have started under the watch, and went on without it */
    KF_EVENT_SOUGHT,      /* `caller` asked the loader for `name` */
    KF_EVENT_FOUND,       /* that search came to `file`, by the route in `detail` */
    KF_EVENT_OPENED,      /* the loader mapped `file` */
    KF_EVENT_DRIVER,      /* the driver's calls are watched. The kinds from here on are about them */
    KF_EVENT_START,       /* cuInit gave `code` */
    KF_EVENT_CONTEXT,     /* making a context gave `code` */
    KF_EVENT_NOT_LOADED,  /* a module, or its kernel `name`, gave `code` */
    KF_EVENT_NOT_STARTED, /* the same, from a launch */
    KF_EVENT_SLOW,        /* loading a module took `nanoseconds` */
    KF_EVENT_FAULT,       /* `code` followed the kernel `name`; `detail` other kernels came between */
    KF_EVENT_GRAPH_FAULT, /* the same for a graph */
    KF_EVENT_VERSION,     /* it was asked for, as the runtime does before it refuses an old driver */
    KF_EVENT_KINDS,
} kf_event_kind;

enum { KF_FOUND_BY_OTHER_ROUTE, KF_FOUND_BY_VARIABLE };

/* What makes two events the same, beside their texts. */
typedef struct kf_event_facts {
    uint32_t kind;
    int32_t code;
    uint32_t detail;
    uint32_t capability; /* of the GPU, as 90; 0 when it is not known */
    uint64_t offset;     /* of a module in `file` */
} kf_event_facts;

typedef struct kf_event_tally {
    uint64_t lanes; /* a bit for each that had the event */
    uint64_t nanoseconds;
    uint64_t launches;     /* that `lane` had made by the latest time */
    uint32_t lane, turn;   /* of the latest time; a later event has a larger turn */
    uint32_t is_recovered; /* the caller then loaded another module */
    uint32_t text_size;
} kf_event_tally;

/* Three strings follow it: name, file and caller. */
typedef struct kf_stored_event {
    kf_event_facts facts;
    kf_event_tally tally;
} kf_stored_event;

/* Each fills a cache line, so that ranks do not slow one another. */
typedef struct kf_lane {
    uint64_t launches, graphs, transfers;
    int64_t process; /* the id of the latest to take it */
    uint64_t unused[4];
} kf_lane;

typedef struct kf_log_header {
    uint64_t magic;
    uint64_t used; /* bytes, with this header */
    uint32_t lanes_taken, turns;
    uint32_t is_full;
    int32_t first_process; /* its id */
    uint32_t saw_first_process;
    uint32_t unused[7];
    kf_lane lanes[KF_LANES];
    char stand_in[KF_LOG_TEXT_SIZE]; /* its path */
    uint32_t slots[KF_LOG_SLOTS];    /* a hash table of the events' places */
} kf_log_header;

#endif
