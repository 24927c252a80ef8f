/* Questions about a module's kernels. Each may cost a decompression. */
#ifndef KF_VERDICT_KERNELS_H
#define KF_VERDICT_KERNELS_H

#include "verdict/judgement.h"

#include <string.h>

#define KF_FOR_EACH_KERNEL(name, summary)                                                                    \
    for (const char *(name) = (summary)->kernel_names, *(name##_end) = kf_summary_end(summary);              \
         (name) != name##_end; (name) += strlen(name) + 1)

const char *kf_summary_end(const kf_image_summary *summary);

/* The kernels of a module. One whose summary is not legible must be taken to have some. */
kf_status kf_module_kernels(const kf_judgement *judgement, size_t module, const kf_image_summary **summary);

static inline bool kf_summary_is_empty(const kf_image_summary *summary) {
    return summary->legibility == KF_LEGIBLE && summary->kernel_count == 0;
}

typedef bool kf_module_test(const kf_judgement *judgement, size_t module, int value);

bool kf_module_has_outcome(const kf_judgement *judgement, size_t module, int outcome);

/* Whether a module that passes `test` has kernels. Tries cheap ones first, and ignores from then on those
 * that turn out to be empty. */
kf_status kf_any_has_kernels(kf_judgement *judgement, kf_module_test *test, int value, bool *found);

/* Whether a kernel's name, mangled or not, holds `pattern`. */
bool kf_kernel_matches(const kf_judgement *judgement, const char *pattern, const char *name);

/* How many of a summary's kernels match. */
size_t kf_count_matching(const kf_judgement *judgement, const char *pattern, const kf_image_summary *summary);

#endif
