/* A child that is started afresh shares no memory, so its work is written to a file that becomes its input.
 */
#ifndef KF_CLI_CHILD_REQUESTS_H
#define KF_CLI_CHILD_REQUESTS_H

#include "child.h"

/* The command's only argument, in a child. */
#define CHILD_ARGUMENT "--ask-driver-for-parent"

kf_status write_child_request(child_work *work, const void *context, int descriptor, kf_error *error);

/* Does the work that standard input asks for, and ends the process. */
_Noreturn void serve_child_request(void);

#endif
