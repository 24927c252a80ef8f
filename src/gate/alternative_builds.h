/* Some packages ship a build of one library for each version of CUDA, and load one of them. */
#ifndef KF_GATE_ALTERNATIVE_BUILDS_H
#define KF_GATE_ALTERNATIVE_BUILDS_H

#include "survey/survey.h"

/* The builds of bitsandbytes in one folder, which are neighbours in a survey. */
typedef struct kf_alternative_builds {
    const kf_file *first, *end;
    const char *excuse; /* for those that do not run; NULL unless another one does */
} kf_alternative_builds;

/* Gives an empty range if `first` is no such build. */
kf_alternative_builds kf_find_alternative_builds(kf_survey *survey, const kf_file *first, size_t setup);

/* Adds a note to the survey on how to check one build. */
void kf_note_alternative_builds(kf_survey *survey);

typedef KF_ARRAY(const kf_file *) kf_namesakes;

/* For each file, the host binaries whose paths differ from its own only in numbers; NULL for other files. */
const kf_namesakes **kf_find_namesakes(kf_pool *pool, const kf_survey *survey);

/* Whether they are builds for different versions of something, as Ollama's cuda_v12 and cuda_v13 are. */
bool kf_are_other_builds(const kf_file *file, const kf_file *namesake);

#endif
