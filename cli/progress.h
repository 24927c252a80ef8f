/* A line on standard error while a long scan runs, when that is a terminal. */
#ifndef KF_CLI_PROGRESS_H
#define KF_CLI_PROGRESS_H

#include "scan/inputs.h"

void start_progress(kf_inputs *inputs);

/* A kf_rewrite_progress: a bar, and the time that is left. */
void show_progress_bar(const char *activity, uint64_t done, uint64_t total);

void end_progress(void);

#endif
