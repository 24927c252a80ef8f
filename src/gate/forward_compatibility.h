/* A folder or image that carries the libcuda of cuda-compat runs on some drivers that are too old for it. */
#ifndef KF_GATE_FORWARD_COMPATIBILITY_H
#define KF_GATE_FORWARD_COMPATIBILITY_H

#include "survey/survey.h"

/* A file's ruling before its neighbours are considered. */
typedef struct kf_draft {
    kf_ruling ruling;
    const char *library_excuse; /* of an object, by its static library; may be NULL */
} kf_draft;

/* It rests on the result under the setup's driver, or on that under a forward-compatibility driver of the
 * same input that cures the file. The note then states the condition. */
kf_draft kf_draft_ruling(kf_survey *survey, const kf_file *file, size_t setup);

#endif
