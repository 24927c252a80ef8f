/* Calls the driver in a child process, which may then crash or hang without harm. Linux forks. Windows starts
 * the command again, and so can do only the work that child_requests_windows.c knows how to hand over. */
#ifndef KF_CLI_CHILD_H
#define KF_CLI_CHILD_H

#include <kernfit/status.h>

#include <stdint.h>
#include <stdio.h>

#define TIMEOUT_VARIABLE "KERNFIT_DRIVER_TIMEOUT"

#define LONGEST_TIMEOUT_SECONDS 86400

typedef struct child {
    intptr_t id; /* on Windows, a handle */
    int pipe;
    double timeout; /* seconds that each receive_from_child waits; the caller may raise it */
    bool late;
    int status; /* as the system gives it, once it has ended */
} child;

/* What it writes to `out` goes to the parent. */
typedef void child_work(const void *context, FILE *out);

/* After KF_OK, call end_child. */
kf_status start_child(child_work *work, const void *context, child *started, kf_error *error);

/* False when the child has ended or is late. */
bool receive_from_child(child *running, void *bytes, size_t size);

void end_child(child *running);

/* One sentence on why an ended child did not answer in full. */
void describe_lost_child(const child *ended, char *text, size_t size);

/* For each system's child_*.c. */
double seconds_now(void);
kf_status read_child_timeout(double *seconds, kf_error *error);

#endif
