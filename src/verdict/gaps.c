#include "verdict/gaps.h"

#include "base/error.h"
#include "base/pattern.h"
#include "verdict/fit.h"
#include "verdict/kernels.h"

#include <stdlib.h>

static bool is_used_on(const kf_known_gap *known, kf_target gpu) {
    return gpu.kind != KF_CODE_SASS ||
           ((known->used_from || known->used_to) && gpu.arch >= known->used_from &&
            (!known->used_to || gpu.arch <= known->used_to));
}

/* Steps through the entries for this GPU, the project's own first. */
static const kf_gap *next_gap(const kf_judgement *judgement, size_t *next) {
    const kf_target gpu = judgement->gpu.target;
    const size_t own = judgement->options.gap_count;
    size_t known_count;
    const kf_known_gap *known = kf_known_gaps(&known_count);
    /* Someone who asks about a kernel wants to hear about it, optional or not. */
    if (judgement->options.strict || judgement->options.kernel)
        known_count = 0;
    while (*next < own + known_count) {
        const size_t index = (*next)++;
        const kf_gap *gap = index < own ? judgement->options.gaps[index] : &known[index - own].gap;
        if ((index < own || !is_used_on(&known[index - own], gpu)) &&
            (!gap->gpu || (gap->gpu->target.kind == gpu.kind && gap->gpu->target.arch == gpu.arch)))
            return gap;
    }
    return NULL;
}

static bool names_file(const kf_judgement *judgement, const kf_gap *gap) {
    const char *soname = judgement->contents->info.soname;
    return !gap->files || (judgement->path && kf_pattern_matches_path(gap->files, judgement->path)) ||
           (soname && kf_pattern_matches(gap->files, soname));
}

static bool names_object(const kf_judgement *judgement, const kf_gap *gap, size_t module) {
    return judgement->module_paths && gap->files &&
           kf_pattern_matches_path(gap->files, judgement->module_paths[module]);
}

static bool names_any_object(const kf_judgement *judgement, const kf_gap *gap) {
    for (size_t i = 0; judgement->module_paths && i < kf_module_count(judgement); i++)
        if (judgement->states[i].fate > KF_OUTCOME_NATIVE && names_object(judgement, gap, i))
            return true;
    return false;
}

/* How many types of GPU the module's machine code runs on. */
static int reach_of(const kf_judgement *judgement, size_t module) {
    kf_reach reach = 0;
    for (size_t i = 0; i < kf_module_at(judgement, module)->image_count; i++)
        reach |= kf_reach_of(kf_images_of(judgement, module)[i].target);
    return __builtin_popcountll(reach);
}

static bool has_reach(const kf_judgement *judgement, size_t module, const void *reach) {
    return kf_module_at(judgement, module)->role != KF_ROLE_UNREGISTERED &&
           reach_of(judgement, module) == *(const int *)reach;
}

static kf_status find_widest_reach(const kf_judgement *judgement, int *widest) {
    uint64_t reaches = 0;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        reaches |= (uint64_t)1 << reach_of(judgement, i);
    for (*widest = 63; *widest > 0; --*widest) {
        kf_witness witness = {0};
        if (reaches >> *widest & 1)
            KF_TRY(kf_find_witness(judgement, has_reach, widest, &witness));
        if (witness.found)
            break;
    }
    return KF_OK;
}

kf_status kf_gap_cover_find(const kf_judgement *judgement, kf_gap_cover *cover) {
    *cover = (kf_gap_cover){0};
    bool all_native = true;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        all_native &= judgement->states[i].fate <= KF_OUTCOME_NATIVE;
    bool needs_widest = false;
    size_t next = 0;
    for (const kf_gap *gap; !all_native && (gap = next_gap(judgement, &next));) {
        const bool is_partial = gap->kernels || gap->widest_modules;
        if (!(is_partial && names_file(judgement, gap)) && !names_any_object(judgement, gap))
            continue;
        needs_widest |= gap->widest_modules;
        if (!KF_PUSH(cover->entries, gap))
            return KF_FAIL_MEMORY(judgement->error);
    }
    return needs_widest ? find_widest_reach(judgement, &cover->widest_reach) : KF_OK;
}

void kf_gap_cover_free(kf_gap_cover *cover) {
    free((void *)cover->entries.items);
}

static bool applies(const kf_judgement *judgement, const kf_gap *gap, size_t module) {
    return !judgement->module_paths || names_file(judgement, gap) || names_object(judgement, gap, module);
}

static const kf_gap *gap_of_kernel(const kf_judgement *judgement, const kf_gap_cover *cover, size_t module,
                                   const char *name) {
    char *readable = judgement->options.demangle ? judgement->options.demangle(name) : NULL;
    const kf_gap *found = NULL;
    for (size_t i = 0; i < cover->entries.count && !found; i++) {
        const kf_gap *gap = cover->entries.items[i];
        if (gap->kernels && !gap->widest_modules && applies(judgement, gap, module) &&
            (kf_pattern_occurs(gap->kernels, name) ||
             (readable && kf_pattern_occurs(gap->kernels, readable))))
            found = gap;
    }
    free(readable);
    return found;
}

kf_status kf_gap_of_module(const kf_judgement *judgement, const kf_gap_cover *cover, size_t module,
                           const kf_gap **gap) {
    const bool lacking = kf_outcome_is_lacking(judgement->states[module].fate);
    bool by_kernels = false;
    *gap = NULL;
    for (size_t i = 0; i < cover->entries.count && !*gap; i++) {
        const kf_gap *entry = cover->entries.items[i];
        if (!applies(judgement, entry, module))
            continue;
        if (entry->widest_modules ? reach_of(judgement, module) < cover->widest_reach
                                  : lacking && !entry->kernels)
            *gap = entry;
        by_kernels |= entry->kernels != NULL;
    }
    if (*gap || !lacking || !by_kernels)
        return KF_OK;
    const kf_image_summary *summary;
    KF_TRY(kf_module_kernels(judgement, module, &summary));
    KF_FOR_EACH_KERNEL (name, summary)
        if (!(*gap = gap_of_kernel(judgement, cover, module, name)))
            break;
    return KF_OK;
}

const kf_gap *kf_gap_of_file(const kf_judgement *judgement) {
    size_t next = 0;
    const kf_gap *gap;
    while ((gap = next_gap(judgement, &next)))
        if (!gap->kernels && !gap->widest_modules && names_file(judgement, gap))
            return gap;
    /* A file is also expected to fail when each of its modules is. */
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_module_state *state = &judgement->states[i];
        if (state->outcome == KF_OUTCOME_IGNORED)
            continue;
        if (!state->gap || state->gap->widest_modules)
            return NULL;
        gap = state->gap;
    }
    return gap;
}
