/* Starts the watched program, and stands in for it until it ends. */
#ifndef KF_WATCH_SUPERVISOR_H
#define KF_WATCH_SUPERVISOR_H

#include "watch/watch.h"

/* `prepare` is called in the new process, just before the program replaces it. Fills in how it ended. */
kf_status kf_supervise(const kf_watch_request *request, void (*prepare)(const void *context),
                       const void *context, kf_watched *watched, kf_error *error);

#endif
