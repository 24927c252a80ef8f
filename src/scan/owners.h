/* Which Python package owns each file of a survey, as the RECORD files among its inputs say. */
#ifndef KF_SCAN_OWNERS_H
#define KF_SCAN_OWNERS_H

#include "survey/survey.h"

/* A RECORD that a scan met, on disk or in an archive. */
typedef struct kf_record {
    const char *path, *text;
    size_t input;
} kf_record;

/* Fills the survey's packages, and notes those that compile kernels at run time. Its files must be sorted.
 * Sorts `records`. */
void kf_assign_packages(kf_survey *survey, kf_record *records, size_t count);

#endif
