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

/* The image that will load, so that damage to it is noticed; else the cheapest; -1 when there is none. */
int kf_first_image_to_read(const kf_judgement *judgement, size_t module);

/* Whether a kernel's name, mangled or not, holds `pattern`. */
bool kf_kernel_matches(const kf_judgement *judgement, const char *pattern, const char *name);

/* How many of a summary's kernels match. */
size_t kf_count_matching(const kf_judgement *judgement, const char *pattern, const kf_image_summary *summary);

#endif
