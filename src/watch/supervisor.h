/* Starts the watched program, and stands in for it until it ends. */
#ifndef KF_WATCH_SUPERVISOR_H
#define KF_WATCH_SUPERVISOR_H

#include "watch/watch.h"

/* Called in a new process, just before the command of that index replaces it. */
typedef void kf_preparer(const void *context, size_t index);

/* Fills in how each command ended. */
void kf_supervise(const kf_watch_request *request, kf_preparer *prepare, const void *context,
                  kf_watched *watched);

#endif
