/* Whether the GPU packages of a Python environment would link, as `doctor` finds it. */
#ifndef KF_SCAN_PACKAGE_LINKS_H
#define KF_SCAN_PACKAGE_LINKS_H

#include "scan/inputs.h"
#include "survey/survey.h"

/* Adds what the named packages, and those of each input that is an environment, lack. It all counts. */
kf_status kf_add_package_links(const kf_inputs *inputs, kf_survey *survey, kf_error *error);

/* Adds a library or a symbol once; `symbol` may be NULL. A later call may make it count. */
kf_status kf_add_missing_library(kf_survey *survey, const char *name, const char *symbol,
                                 const char *needed_by, bool counts, kf_error *error);

#endif
