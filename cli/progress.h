/* A line on standard error while a long scan runs, when that is a terminal. */
#ifndef KF_CLI_PROGRESS_H
#define KF_CLI_PROGRESS_H

#include "scan/inputs.h"

void start_progress(kf_inputs *inputs);
void end_progress(void);

#endif
