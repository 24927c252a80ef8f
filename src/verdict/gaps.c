#include "verdict/gaps.h"

#include "base/error.h"
#include "base/pattern.h"
#include "verdict/fit.h"
#include "verdict/kernels.h"
#include "verdict/known_gaps.h"

#include <stdlib.h>

static bool applies(const kf_judgement *judgement, const kf_gap *gap) {
    const char *soname = judgement->contents->info.soname;
    const kf_target gpu = judgement->gpu.target;
    if (gap->gpu && (gap->gpu->target.kind != gpu.kind || gap->gpu->target.arch != gpu.arch))
        return false;
    return !gap->files || (judgement->path && kf_pattern_matches_path(gap->files, judgement->path)) ||
           (soname && kf_pattern_matches(gap->files, soname));
}

static bool is_used_on(const kf_known_gap *known, kf_target gpu) {
    return gpu.kind != KF_CODE_SASS || (gpu.arch >= known->used_from && gpu.arch <= known->used_to);
}

/* Steps through the entries for this file and GPU, the project's own first. */
static const kf_gap *next_gap(const kf_judgement *judgement, size_t *next) {
    const size_t own = judgement->options.gap_count;
    size_t known_count;
    const kf_known_gap *known = kf_known_gaps(&known_count);
    /* Someone who asks about a kernel wants to hear about it, optional or not. */
    if (judgement->options.strict || judgement->options.kernel)
        known_count = 0;
    while (*next < own + known_count) {
        const size_t index = (*next)++;
        const kf_gap *gap = index < own ? judgement->options.gaps[index] : &known[index - own].gap;
        if ((index < own || !is_used_on(&known[index - own], judgement->gpu.target)) &&
            applies(judgement, gap))
            return gap;
    }
    return NULL;
}

const kf_gap *kf_whole_file_gap(const kf_judgement *judgement) {
    size_t next = 0;
    const kf_gap *gap = next_gap(judgement, &next);
    while (gap && (gap->kernels || gap->widest_modules))
        gap = next_gap(judgement, &next);
    return gap;
}

static void set_aside(kf_module_state *state, const kf_gap *gap) {
    state->outcome = KF_OUTCOME_OTHER_GPUS;
    state->excuse = KF_EXCUSE_EXPECTED_GAP;
    state->gap = gap;
}

/* How many types of GPU the module's machine code runs on. */
static int reach_of(const kf_judgement *judgement, size_t module) {
    kf_reach reach = 0;
    for (size_t i = 0; i < kf_module_at(judgement, module)->image_count; i++)
        reach |= kf_reach_of(kf_images_of(judgement, module)[i].target);
    return __builtin_popcountll(reach);
}

static bool has_reach(const kf_judgement *judgement, size_t module, int reach) {
    return kf_module_at(judgement, module)->role != KF_ROLE_UNREGISTERED &&
           judgement->states[module].reach == reach;
}

static kf_status keep_widest(kf_judgement *judgement, const kf_gap *gap) {
    int widest = 0;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        judgement->states[i].reach = reach_of(judgement, i);
        widest = KF_MAX(widest, judgement->states[i].reach);
    }
    for (; widest > 0; widest--) {
        bool found;
        KF_TRY(kf_any_has_kernels(judgement, has_reach, widest, &found));
        if (found)
            break;
    }
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        if (state->reach < widest &&
            (kf_outcome_is_lacking(state->outcome) || state->outcome == KF_OUTCOME_JIT))
            set_aside(state, gap);
    }
    return KF_OK;
}

/* The entry that completes the cover of a module's kernels; NULL when one of them is in no entry. */
static const kf_gap *covering_gap(const kf_judgement *judgement, const kf_gap *const *gaps, size_t count,
                                  const kf_image_summary *summary) {
    const kf_gap *last = NULL;
    KF_FOR_EACH_KERNEL (name, summary) {
        size_t i = 0;
        char *readable = judgement->options.demangle ? judgement->options.demangle(name) : NULL;
        while (i < count && !kf_pattern_occurs(gaps[i]->kernels, name) &&
               !(readable && kf_pattern_occurs(gaps[i]->kernels, readable)))
            i++;
        free(readable);
        if (i == count)
            return NULL;
        last = gaps[i];
    }
    return last;
}

static kf_status excuse_kernels(kf_judgement *judgement, const kf_gap *const *gaps, size_t count) {
    for (size_t i = 0; count && i < kf_module_count(judgement); i++) {
        if (!kf_outcome_is_lacking(judgement->states[i].outcome))
            continue;
        const kf_image_summary *summary;
        KF_TRY(kf_module_kernels(judgement, i, &summary));
        const kf_gap *gap = covering_gap(judgement, gaps, count, summary);
        if (gap)
            set_aside(&judgement->states[i], gap);
    }
    return KF_OK;
}

kf_status kf_apply_gaps(kf_judgement *judgement) {
    KF_ARRAY(const kf_gap *) for_kernels = {0};
    const kf_gap *widest = NULL;
    kf_status status = KF_OK;
    size_t next = 0;
    for (const kf_gap *gap; status == KF_OK && (gap = next_gap(judgement, &next));) {
        if (gap->widest_modules)
            widest = widest ? widest : gap;
        else if (gap->kernels && !KF_PUSH(for_kernels, gap))
            status = KF_FAIL_MEMORY(judgement->error);
    }
    if (status == KF_OK && widest)
        status = keep_widest(judgement, widest);
    if (status == KF_OK)
        status = excuse_kernels(judgement, for_kernels.items, for_kernels.count);
    free(for_kernels.items);
    return status;
}
