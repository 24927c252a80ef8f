/* Which Python package owns each file, as the packages' RECORD files say. */
#ifndef KF_PACKAGES_PACKAGES_H
#define KF_PACKAGES_PACKAGES_H

#include "base/text.h"
#include "survey/survey.h"

/* A Python package's list of its files. */
typedef struct kf_record {
    char *path, *text;
    size_t input;
} kf_record;

/* Fills the survey's packages, and notes those that compile kernels at run time. Its files must be sorted.
 * Sorts `records`. */
kf_status kf_assign_packages(kf_survey *survey, kf_record *records, size_t count, kf_error *error);

/* RECORD is CSV. Adds a line's first field. */
void kf_text_add_listed_path(kf_text *path, const char *line);

#endif
