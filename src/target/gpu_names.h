/* Matches a model's name against the table of models. */
#ifndef KF_TARGET_GPU_NAMES_H
#define KF_TARGET_GPU_NAMES_H

#include "target/gpu_models.h"

enum { KF_LONGEST_GPU_NAME = 200 };

/* Reads the name of a model or of a generation. The error lists the nearest names, or the candidates. */
kf_status kf_parse_gpu_name(const char *name, kf_gpu *gpu, kf_error *error);

/* The brand of the model with this name, which `gpu` becomes. NULL for other text, and for an ambiguous name.
 * It is quick enough to try on any text. */
const kf_brand *kf_find_model(const char *name, kf_gpu *gpu);

/* The target of all models whose names start so. False when there are none, or they differ in it. */
bool kf_target_of_name_start(const char *start, kf_target *target);

#endif
