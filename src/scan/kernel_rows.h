/* Lists every kernel of a binary, on all cores. */
#ifndef KF_SCAN_KERNEL_ROWS_H
#define KF_SCAN_KERNEL_ROWS_H

#include "support/workers.h"
#include "survey/survey.h"

/* Fills the file's kernels with those whose name, mangled or not, holds `pattern`, which may be NULL. */
kf_status kf_list_kernel_rows(kf_workers *workers, const kf_binary *binary, const char *pattern,
                              kf_file *file, kf_error *error);

#endif
