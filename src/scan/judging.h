/* Gives a file its results, one for each setup. */
#ifndef KF_SCAN_JUDGING_H
#define KF_SCAN_JUDGING_H

#include "scan/examine.h"
#include "scan/scan.h"

kf_status kf_judge_binary(const kf_questions *questions, kf_binary *binary, kf_file *file, kf_error *error);

/* Judges a static library as a whole, and each of its objects alone. An object that cannot be judged is left
 * without results. */
kf_status kf_judge_library(const kf_questions *questions, const char *path, kf_object *objects, size_t count,
                           kf_error *error);

#endif
