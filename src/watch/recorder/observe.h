/* Turns the driver's answers into events. */
#ifndef KF_WATCH_RECORDER_OBSERVE_H
#define KF_WATCH_RECORDER_OBSERVE_H

#include "watch/recorder/calls.h"

#include <stdbool.h>

/* `find` gives a function of the real driver, or NULL. False when there is no log to write to. */
bool kf_start_observing(void *(*find)(const char *name));

/* Whether a call may have to load code, so that its time matters. */
bool kf_may_load(kf_role role, const void *subject);

void kf_observe(const kf_call *call);

#endif
