#ifndef KF_CLI_GITHUB_H
#define KF_CLI_GITHUB_H

#include "report/check.h"

/* Prints the annotations, and appends to the file in GITHUB_STEP_SUMMARY if that is set. With `quiet`, a pass
 * gives no annotation. Returns the exit status. */
int print_for_github(kf_check_report report, bool quiet);

#endif
