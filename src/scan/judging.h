/* What is found out about one binary: its verdicts, its kernels, and how to name it to `repair`. */
#ifndef KF_SCAN_JUDGING_H
#define KF_SCAN_JUDGING_H

#include "scan/examine.h"
#include "scan/scan.h"

kf_status kf_judge_binary(const kf_questions *questions, kf_binary *binary, kf_file *file, kf_error *error);

/* Judges a static library as a whole, and each of its objects alone. An object that cannot be judged is left
 * without results. */
kf_status kf_judge_library(const kf_questions *questions, const char *path, kf_object *objects, size_t count,
                           kf_error *error);

/* Lists every kernel of a binary, on all cores.
 * Fills the file's kernels with those whose name, mangled or not, holds `pattern`, which may be NULL. */
kf_status kf_list_kernel_rows(kf_workers *workers, const kf_binary *binary, const char *pattern,
                              kf_file *file, kf_error *error);

/* Adds what to name to `kernfit repair` so that it reaches the binary at `path`: the folder that it was found
 * in, or else the file, or the wheel or static library that holds it. Adds nothing for a member of any other
 * archive. */
void kf_text_add_repair_path(kf_text *text, const kf_inputs *inputs, const char *path);

#endif
