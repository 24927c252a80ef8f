/* bitsandbytes ships a library for each CUDA version, and loads the one that suits the installed PyTorch. */
#ifndef KF_GATE_ALTERNATIVE_BUILDS_H
#define KF_GATE_ALTERNATIVE_BUILDS_H

#include "survey/survey.h"

/* The builds in one folder, which are neighbours in a survey. */
typedef struct kf_alternative_builds {
    const kf_file *first, *end;
    const char *excuse; /* for those that do not run; NULL unless another one does */
} kf_alternative_builds;

/* Gives an empty range if `first` is no such build. */
kf_status kf_find_alternative_builds(kf_survey *survey, const kf_file *first, size_t setup,
                                     kf_alternative_builds *builds, kf_error *error);

/* Adds a note to the survey on how to check one build. */
kf_status kf_note_alternative_builds(kf_survey *survey, kf_error *error);

#endif
