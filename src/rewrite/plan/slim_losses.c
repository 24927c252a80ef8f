#include "rewrite/plan/selection.h"

#include "base/limits.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"

typedef struct fits {
    int before; /* an image that fits; -1 for none */
    bool after;
} fits;

static fits find_fits(const kf_plan *plan, size_t module, kf_target gpu) {
    fits found = {-1, false};
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++) {
        if (!kf_target_fit(kf_plan_images(plan, module)[i].target, gpu, kf_newest_release()->cuda).rank)
            continue;
        found.before = found.before < 0 ? (int)i : found.before;
        found.after |= !kf_plan_changes(plan, module)[i].dropped;
    }
    return found;
}

static kf_status loses_code(const kf_plan *plan, kf_target gpu, bool *loses, kf_error *error) {
    bool has_link = false;
    bool links_fit = true;
    bool an_input_fits = false;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        const bool is_linked = kf_plan_is_device_linked(plan, i);
        has_link |= is_linked;
        links_fit &= !is_linked || find_fits(plan, i, gpu).after;
        an_input_fits |= kf_plan_module(plan, i)->role == KF_ROLE_LINK_INPUT && find_fits(plan, i, gpu).after;
    }
    *loses = false;
    for (size_t i = 0; !*loses && i < kf_plan_module_count(plan); i++) {
        const kf_module *about = kf_plan_module(plan, i);
        const fits found = find_fits(plan, i, gpu);
        /* A device link and its inputs can stand in for each other. */
        if (found.before < 0 || found.after || (about->role == KF_ROLE_LINK_INPUT && has_link && links_fit) ||
            (kf_plan_is_device_linked(plan, i) && an_input_fits))
            continue;
        const kf_image_summary *summary;
        KF_TRY(kf_binary_summary(plan->binary, about->first_image + (size_t)found.before, &summary, error));
        *loses = summary->kernel_count > 0 || summary->legibility != KF_LEGIBLE;
    }
    return KF_OK;
}

static bool has_vendor_of(const kf_plan *plan, kf_target gpu) {
    for (size_t i = 0; i < plan->binary->contents.images.count; i++)
        if (kf_target_vendor(kf_binary_image(plan->binary, i)->target) == kf_target_vendor(gpu))
            return true;
    return false;
}

static kf_status add_if_losing(kf_plan *plan, kf_target gpu, kf_error *error) {
    bool loses = false;
    if (has_vendor_of(plan, gpu))
        KF_TRY(loses_code(plan, gpu, &loses, error));
    if (loses)
        kf_slim_record_add(&plan->record, (kf_slim_gpu){.arch = (uint16_t)gpu.arch, .lost_code = true});
    return KF_OK;
}

kf_status kf_fill_slim_record(kf_plan *plan, const kf_setups *named, const kf_setups *every_type,
                              kf_error *error) {
    plan->record = plan->binary->contents.slimmed;
    for (size_t i = 0; i < named->count; i++) {
        const kf_target gpu = named->items[i].gpu.target;
        /* An object may yet be linked with others, of which nothing is known. */
        const bool runs = kf_verdict_runs(plan->results[i]->verdict) && !plan->is_object;
        if (has_vendor_of(plan, gpu))
            kf_slim_record_add(&plan->record, (kf_slim_gpu){.arch = (uint16_t)gpu.arch, .ran = runs});
    }
    if (!plan->record.count)
        return KF_REFUSE(error, "its code is for another vendor's GPUs");
    for (size_t i = 0; every_type && i < every_type->count; i++) {
        const kf_target gpu = every_type->items[i].gpu.target;
        bool is_named = false;
        for (size_t n = 0; n < named->count; n++)
            is_named |= named->items[n].gpu.target.arch == gpu.arch;
        if (!is_named)
            KF_TRY(add_if_losing(plan, gpu, error));
    }
    return every_type
               ? add_if_losing(plan, (kf_target){.kind = KF_CODE_SASS, .arch = KF_FUTURE_CAPABILITY}, error)
               : KF_OK;
}
