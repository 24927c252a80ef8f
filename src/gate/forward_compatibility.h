/* A folder or image that carries the libcuda of cuda-compat runs on some drivers that are too old for it. */
#ifndef KF_GATE_FORWARD_COMPATIBILITY_H
#define KF_GATE_FORWARD_COMPATIBILITY_H

#include "survey/survey.h"

/* Gives the result and the library part that count for a file: those under the setup's driver, or those under
 * a forward-compatibility driver of the same input that cures it. `note` then states the condition. */
kf_status kf_apply_forward_compatibility(kf_survey *survey, const kf_file *file, size_t setup,
                                         const kf_result **result, const kf_library_part **part,
                                         kf_advice *note, kf_error *error);

#endif
