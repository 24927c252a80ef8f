/* The NVIDIA_REQUIRE_* variables of an image, as NVIDIA's container toolkit evaluates them. */
#ifndef KF_GATE_IMAGE_REQUIREMENTS_H
#define KF_GATE_IMAGE_REQUIREMENTS_H

#include "survey/survey.h"

typedef struct kf_unmet {
    const char *variable; /* NULL when all are met */
    const char *condition;
    bool is_certain; /* otherwise it rests on the GPU's brand, or on more of the driver's version */
    bool is_invalid;
    int cuda; /* the version that would meet it; 0 when it asks for something else */
} kf_unmet;

kf_unmet kf_unmet_requirement(kf_pool *pool, const kf_words *variables, const kf_setup *setup);

/* Whole sentences, without a fix. `machine` names where it is not met. */
const char *kf_unmet_in_words(kf_pool *pool, const kf_unmet *unmet, const char *machine, bool code_runs);

/* Marks the setups on which one of the survey's images would not start, and adds a note that says why. The
 * files have their rulings. */
void kf_apply_image_requirements(kf_survey *survey);

/* Whether an image with CUDA_VERSION is older than NVIDIA_REQUIRE_CUDA, so that the toolkit assumes more. */
bool kf_is_legacy_image(const kf_words *variables);

#endif
