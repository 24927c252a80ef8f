#include "verdict/kernels.h"

#include "base/error.h"
#include "base/pattern.h"

#include <stdlib.h>

static const kf_image_summary no_kernels = {.legibility = KF_LEGIBLE};
static const kf_image_summary illegible = {.legibility = KF_ILLEGIBLE};
static const kf_image_summary out_of_reach = {.legibility = KF_ILLEGIBLE_HERE};

const char *kf_summary_end(const kf_image_summary *summary) {
    const char *end = summary->kernel_names;
    for (size_t i = 0; i < summary->kernel_count; i++)
        end += strlen(end) + 1;
    return end;
}

static kf_status summary_of(const kf_judgement *judgement, size_t image, const kf_image_summary **summary) {
    return judgement->oracle.summary(judgement->oracle.context, image, summary, judgement->error);
}

static const kf_image_summary *more_telling(const kf_image_summary *so_far, const kf_image_summary *next) {
    return next->legibility == KF_LEGIBLE || so_far->legibility == KF_ILLEGIBLE ? next : so_far;
}

static kf_status consult(const kf_judgement *judgement, size_t image, const kf_image_summary **best) {
    if ((*best)->kernel_count)
        return KF_OK;
    const kf_image_summary *summary;
    KF_TRY(summary_of(judgement, image, &summary));
    *best = more_telling(*best, summary);
    return KF_OK;
}

int kf_first_image_to_read(const kf_judgement *judgement, size_t module) {
    const int chosen = judgement->states[module].choice.image;
    return chosen >= 0 ? chosen : kf_module_sample(judgement->contents, kf_module_at(judgement, module));
}

kf_status kf_module_kernels(const kf_judgement *judgement, size_t module, const kf_image_summary **summary) {
    const kf_module *about = kf_module_at(judgement, module);
    const bool linked = about->role == KF_ROLE_DEVICE_LINKED || about->role == KF_ROLE_MAYBE_LINKED;
    *summary = &illegible;
    if (about->image_count == 0) {
        /* A link with no machine code to write leaves such a module, and so does nvprune. */
        if (!linked)
            *summary = &out_of_reach;
        else if (!judgement->has_link_inputs)
            *summary = &no_kernels;
        return KF_OK;
    }
    KF_TRY(
        consult(judgement, about->first_image + (size_t)kf_first_image_to_read(judgement, module), summary));
    KF_TRY(consult(judgement, about->first_image + (size_t)kf_module_sample(judgement->contents, about),
                   summary));
    bool machine_code_unread = false;
    for (size_t i = 0; i < about->image_count && !(*summary)->kernel_count; i++) {
        const kf_image_summary *own;
        KF_TRY(summary_of(judgement, about->first_image + i, &own));
        *summary = more_telling(*summary, own);
        machine_code_unread |= own->legibility == KF_ILLEGIBLE_HERE &&
                               kf_images_of(judgement, module)[i].target.kind != KF_CODE_PTX;
    }
    /* Kernels may exist for some targets only. */
    if (machine_code_unread && kf_summary_is_empty(*summary))
        *summary = &out_of_reach;
    return KF_OK;
}

bool kf_kernel_matches(const kf_judgement *judgement, const char *pattern, const char *name) {
    if (kf_pattern_occurs(pattern, name))
        return true;
    char *readable = judgement->options.demangle ? judgement->options.demangle(name) : NULL;
    const bool matches = readable && kf_pattern_occurs(pattern, readable);
    free(readable);
    return matches;
}

size_t kf_count_matching(const kf_judgement *judgement, const char *pattern,
                         const kf_image_summary *summary) {
    size_t count = 0;
    KF_FOR_EACH_KERNEL (name, summary)
        count += kf_kernel_matches(judgement, pattern, name);
    return count;
}
