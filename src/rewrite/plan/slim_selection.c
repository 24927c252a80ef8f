#include "rewrite/plan/selection.h"

#include "base/limits.h"
#include "rewrite/containers/modules.h"
#include "target/target.h"
#include "verdict/fit.h"

#include <stdlib.h>

static bool has_role(const kf_plan *plan, size_t module, kf_role role) {
    return kf_plan_module(plan, module)->role == role;
}

/* Whether the link inputs are of no use to this loader, since every link that was made of them fits. */
static bool needs_no_inputs(const kf_plan *plan, const kf_loader *loader) {
    bool has_link = false;
    for (size_t i = 0; !plan->is_object && i < kf_plan_module_count(plan); i++) {
        if (!kf_plan_is_device_linked(plan, i))
            continue;
        if (kf_loader_choice(loader, plan, i).image < 0)
            return false;
        has_link = true;
    }
    return has_link;
}

/* What the choice alone does not show to be needed. */
static bool may_be_needed(const kf_image *image, const kf_loader *loader) {
    kf_target target = image->target;
    /* A linker takes LTO IR for the GPUs that would take such PTX. */
    target.kind = target.kind == KF_CODE_LTO ? KF_CODE_PTX : target.kind;
    const kf_fit fit = kf_target_fit(target, loader->gpu, loader->driver.cuda);
    /* Versions of AMD's runtime differ in which of several fitting images they take. */
    return fit.rank && (fit.doubt || image->target.kind == KF_CODE_LTO || loader->gpu.kind == KF_CODE_AMD);
}

static void keep_for(kf_plan *plan, const kf_loader *loader) {
    const bool skips_inputs = needs_no_inputs(plan, loader);
    for (size_t m = 0; m < kf_plan_module_count(plan); m++) {
        if (skips_inputs && has_role(plan, m, KF_ROLE_LINK_INPUT) && plan->modules[m].freedom == KF_MOVABLE)
            continue;
        const int chosen = kf_loader_choice(loader, plan, m).image;
        for (size_t i = 0; i < kf_plan_module(plan, m)->image_count; i++)
            if ((int)i == chosen || may_be_needed(&kf_plan_images(plan, m)[i], loader))
                kf_plan_changes(plan, m)[i].dropped = false;
    }
}

/* A module with no PTX to stand in keeps its machine code for that GPU. */
static void keep_target(kf_plan *plan, size_t module, kf_target target) {
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        if (kf_target_compare(kf_plan_images(plan, module)[i].target, target) == 0)
            kf_plan_changes(plan, module)[i].dropped = false;
    if (target.kind != KF_CODE_PTX)
        return;
    const kf_target gpu = {.kind = KF_CODE_SASS, .arch = target.arch};
    int chosen = kf_loader_choice(&(kf_loader){gpu, {.force_jit = true}}, plan, module).image;
    if (chosen < 0)
        chosen = kf_loader_choice(&(kf_loader){.gpu = gpu}, plan, module).image;
    if (chosen >= 0)
        kf_plan_changes(plan, module)[chosen].dropped = false;
}

static bool is_understood(const kf_plan *plan, size_t module, const kf_image *image) {
    if (image->target.kind == KF_CODE_LTO) /* cuFFT and cuSPARSE link theirs at run time, for any GPU */
        return !has_role(plan, module, KF_ROLE_UNREGISTERED);
    return !image->opaque && (kf_is_machine_code(image->target) || image->target.kind == KF_CODE_PTX);
}

static kf_status drop_all_understood(kf_plan *plan, size_t module, kf_range *headers, kf_error *error) {
    const kf_module *about = kf_plan_module(plan, module);
    const bool is_fatbin = about->format == KF_FORMAT_FATBIN;
    if (is_fatbin)
        KF_TRY(kf_fatbin_entry_headers(plan, module, headers, error));
    for (size_t i = 0; i < about->image_count; i++)
        kf_plan_changes(plan, module)[i].dropped =
            (!is_fatbin || headers[i].size) && is_understood(plan, module, &kf_plan_images(plan, module)[i]);
    return KF_OK;
}

/* Whether a named GPU that runs some of the file gives the module this outcome. */
static bool has_outcome(const kf_plan *plan, size_t module, kf_outcome outcome) {
    for (kf_result *const *result = plan->results; *result; result++)
        if ((*result)->verdict != KF_VERDICT_FAILS && kf_result_load(*result, module)->outcome == outcome)
            return true;
    return false;
}

static size_t smallest_image(const kf_plan *plan, size_t module) {
    const kf_image *images = kf_plan_images(plan, module);
    size_t smallest = 0;
    for (size_t i = 1; i < kf_plan_module(plan, module)->image_count; i++)
        smallest = images[i].stored_size < images[smallest].stored_size ? i : smallest;
    return smallest;
}

/* Whether the verdict needs no image of a module in which nothing loads. */
static kf_status may_be_emptied(const kf_plan *plan, size_t module, bool inputs_are_used, bool *may,
                                kf_error *error) {
    const kf_module *about = kf_plan_module(plan, module);
    *may = about->format != KF_FORMAT_BUNDLE && !kf_plan_is_device_linked(plan, module);
    if (about->role == KF_ROLE_LINK_INPUT && !inputs_are_used)
        return KF_OK;
    *may =
        *may && !has_outcome(plan, module, KF_OUTCOME_IGNORED) && !has_outcome(plan, module, KF_OUTCOME_JIT);
    if (!*may || about->role != KF_ROLE_REGISTERED || !plan->binary->contents.slimmed.count)
        return KF_OK;
    /* What an earlier run kept for having no kernels stays, however it is classed now. */
    const kf_image_summary *summary;
    KF_TRY(kf_binary_summary(plan->binary, about->first_image, &summary, error));
    *may = summary->kernel_count > 0;
    return KF_OK;
}

/* Where gaps are told by how many GPUs a module reaches, one that needs the JIT would turn into a gap. */
static bool needs_its_reach(const kf_plan *plan, size_t module) {
    for (kf_result *const *result = plan->results; *result; result++)
        if ((*result)->native && (*result)->other_gpus &&
            kf_result_load(*result, module)->outcome == KF_OUTCOME_JIT)
            for (size_t i = 0; i < kf_plan_module_count(plan); i++)
                if (kf_result_load(*result, i)->excuse == KF_EXCUSE_EXPECTED_GAP)
                    return true;
    return false;
}

/* A module that a named GPU lacks stays whole, so that `check` can still say what it has. */
static kf_status keep_for_verdict(kf_plan *plan, size_t module, bool inputs_are_used, kf_error *error) {
    const size_t count = kf_plan_module(plan, module)->image_count;
    const bool is_empty = count && !kf_plan_kept_images(plan, module);
    if (has_outcome(plan, module, KF_OUTCOME_MISSING) || needs_its_reach(plan, module) ||
        (is_empty && has_outcome(plan, module, KF_OUTCOME_UNKNOWN))) {
        kf_plan_keep_module(plan, module);
    } else if (is_empty) {
        bool may;
        KF_TRY(may_be_emptied(plan, module, inputs_are_used, &may, error));
        kf_plan_changes(plan, module)[smallest_image(plan, module)].dropped = may;
    }
    return KF_OK;
}

static bool inputs_are_used(const kf_plan *plan) {
    bool has_link = false;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        if (has_role(plan, i, KF_ROLE_LINK_INPUT) && kf_plan_kept_images(plan, i))
            return true;
        has_link |= kf_plan_is_device_linked(plan, i);
    }
    return plan->is_object || !has_link;
}

kf_status kf_drop_unused_images(kf_plan *plan, const kf_loaders *loaders, const kf_target_list *targets,
                                kf_error *error) {
    kf_range headers[KF_MAX_MODULE_IMAGES];
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        KF_TRY(drop_all_understood(plan, i, headers, error));
    for (size_t i = 0; i < loaders->count; i++)
        keep_for(plan, &loaders->items[i]);
    for (size_t m = 0; m < kf_plan_module_count(plan); m++)
        for (size_t i = 0; i < targets->targets.count; i++)
            keep_target(plan, m, targets->targets.items[i]);
    const bool are_used = inputs_are_used(plan);
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        KF_TRY(keep_for_verdict(plan, i, are_used, error));
    return KF_OK;
}
