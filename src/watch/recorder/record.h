/* Writes the log from inside a watched process. No call blocks, allocates or keeps a file open. */
#ifndef KF_WATCH_RECORDER_RECORD_H
#define KF_WATCH_RECORDER_RECORD_H

#include "watch/layout.h"

#include <stdbool.h>
#include <stddef.h>

#define KF_EXPORTED __attribute__((visibility("default")))
#define KF_ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)
#define KF_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define KF_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

/* NULL when the run is over, or is out of this process's reach. Nothing below may be called then. */
kf_log_header *kf_record_open(bool is_new_process);

kf_lane *kf_record_lane(void);

/* NULL when the log is full. */
kf_event_tally *kf_record(kf_event_facts facts, const char *name, const char *file, const char *caller);

/* A path as another process can use it. The loader's empty name stands for the program. */
const char *kf_absolute(const char *path, char buffer[KF_LOG_TEXT_SIZE]);

#endif
