#include "rewrite/plan/plan.h"

#include "base/limits.h"
#include "formats/bundle.h"
#include "formats/fatbin.h"
#include "formats/hosts.h"
#include "rewrite/containers/modules.h"
#include "support/memory.h"

#include <stdlib.h>

static kf_status measure(kf_plan *plan, size_t module, kf_error *error) {
    const kf_module *about = kf_plan_module(plan, module);
    kf_module_plan *own = &plan->modules[module];
    own->offset = own->new_offset = about->offset;
    own->freedom = about->role == KF_ROLE_UNREGISTERED ? KF_IN_DATA : KF_FROZEN;
    own->size = about->image_count ? kf_plan_images(plan, module)->stored_size : 0;
    if (about->format == KF_FORMAT_BUNDLE)
        return kf_bundle_measure(plan->file, own->offset, &own->size, error);
    if (about->format != KF_FORMAT_FATBIN)
        return KF_OK;
    uint8_t header[KF_FATBIN_HEADER_SIZE];
    KF_TRY(kf_read(plan->file, own->offset, header, sizeof header, "a fatbin's header", error));
    own->size = sizeof header + kf_u64(header + 8);
    return KF_OK;
}

kf_status kf_plan_open(kf_range range, const char *path, bool deep, kf_plan *plan, kf_error *error) {
    *plan = (kf_plan){.source = kf_source_of_range(range)};
    const kf_range file = plan->file = kf_range_of(&plan->source);
    KF_TRY(kf_binary_from_range(file, path, &plan->binary, error));
    if (deep)
        KF_TRY(kf_binary_add_loose_cubins(plan->binary, file, error));
    plan->modules = kf_pool_allocate(&plan->pool, kf_plan_module_count(plan) * sizeof *plan->modules);
    plan->images = kf_pool_allocate(&plan->pool, plan->binary->contents.images.count * sizeof *plan->images);
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        KF_TRY(measure(plan, i, error));
    return KF_OK;
}

void kf_plan_free(kf_plan *plan) {
    for (size_t i = 0; plan->modules && i < kf_plan_module_count(plan); i++) {
        kf_pieces_free(&plan->modules[i].added);
        kf_pieces_free(&plan->modules[i].content);
    }
    for (kf_result **result = plan->results; result && *result; result++)
        kf_result_free(*result);
    free(plan->results);
    kf_binary_close(plan->binary);
    kf_pool_free(&plan->pool);
}

size_t kf_plan_module_from(const kf_plan *plan, uint64_t offset) {
    size_t low = 0;
    for (size_t high = kf_plan_module_count(plan); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (plan->modules[middle].offset + plan->modules[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t kf_plan_kept_images(const kf_plan *plan, size_t module) {
    size_t kept = 0;
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        kept += !kf_plan_changes(plan, module)[i].dropped;
    return kept;
}

void kf_plan_keep_module(kf_plan *plan, size_t module) {
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        kf_plan_changes(plan, module)[i].dropped = false;
}

bool kf_plan_changes_module(const kf_plan *plan, size_t module) {
    const kf_image_plan *changes = kf_plan_changes(plan, module);
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        if (changes[i].dropped || changes[i].recoded.stored.source)
            return true;
    return plan->modules[module].added.size > 0 || plan->modules[module].has_record;
}

bool kf_plan_changes_anything(const kf_plan *plan) {
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        if (kf_plan_changes_module(plan, i))
            return true;
    return false;
}

static kf_status build(kf_plan *plan, size_t module, kf_error *error) {
    kf_module_plan *own = &plan->modules[module];
    kf_pieces_free(&own->content);
    own->rebuilt = kf_plan_changes_module(plan, module);
    const kf_format format = kf_plan_module(plan, module)->format;
    if (!own->rebuilt)
        kf_pieces_add_range(&own->content, plan->file, own->offset, own->size);
    else if (format == KF_FORMAT_FATBIN)
        KF_TRY(kf_fatbin_rebuild(plan, module, error));
    else if (format == KF_FORMAT_BUNDLE)
        KF_TRY(kf_bundle_rebuild(plan, module, error));
    /* What remains is a loose cubin that was dropped, which leaves nothing. */
    return KF_OK;
}

static bool can_carry_record(const kf_plan *plan, size_t module) {
    const kf_module *about = kf_plan_module(plan, module);
    const kf_module_plan *own = &plan->modules[module];
    if (own->freedom == KF_FROZEN || (about->format != KF_FORMAT_FATBIN && about->format != KF_FORMAT_BUNDLE))
        return false;
    if (!kf_plan_kept_images(plan, module) && own->freedom != KF_IN_DATA)
        return false;
    return own->content.size + KF_SLIM_RECORD_SIZE <= own->size ||
           (own->freedom == KF_MOVABLE && about->format == KF_FORMAT_FATBIN);
}

static kf_status place_record(kf_plan *plan, kf_error *error) {
    bool has_container = false;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        has_container |= kf_plan_module(plan, i)->format != KF_FORMAT_CUBIN;
        if (can_carry_record(plan, i)) {
            plan->modules[i].has_record = true;
            return build(plan, i, error);
        }
    }
    return has_container ? KF_REFUSE(error, "there is too little to gain") : KF_OK;
}

kf_status kf_plan_build_modules(kf_plan *plan, kf_error *error) {
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        KF_TRY(build(plan, i, error));
    return plan->record.count ? place_record(plan, error) : KF_OK;
}

kf_status kf_plan_patch_in_place(const kf_plan *plan, size_t module, kf_patched *patched, kf_error *error) {
    const kf_module_plan *own = &plan->modules[module];
    if (own->content.size > own->size)
        return KF_REFUSE(error, "a module that cannot move would have to grow");
    if (own->rebuilt)
        kf_patch_around(patched, own->offset, own->size, &own->content, 0, 0);
    return KF_OK;
}

kf_status kf_plan_patch_all(const kf_plan *plan, kf_freedom freedom, kf_patched *patched, kf_error *error) {
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        if (plan->modules[i].freedom == freedom)
            KF_TRY(kf_plan_patch_in_place(plan, i, patched, error));
    return KF_OK;
}

kf_status kf_read_whole_image(const kf_binary *binary, size_t image, uint8_t **bytes, kf_error *error) {
    const uint64_t size = kf_binary_image(binary, image)->size;
    if (size > KF_MAX_IMAGE_BYTES)
        return KF_REFUSE(error, "an image is past the limit for one image");
    uint8_t *read = kf_allocated(malloc((size_t)size + 1));
    const kf_status status = kf_binary_read_image(binary, image, read, error);
    if (status != KF_OK) {
        free(read);
        return status;
    }
    read[size] = 0;
    *bytes = read;
    return KF_OK;
}
