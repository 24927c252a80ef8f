/* Holds a written binary against the plan that it came from. */
#include "rewrite/plan/plan.h"

#include <stdlib.h>
#include <string.h>

size_t kf_written_module(const kf_plan *plan, size_t module, const kf_plan *written) {
    const kf_contents *contents = &written->binary->contents;
    const kf_module *found = kf_contents_module_at(contents, plan->modules[module].new_offset);
    return found ? (size_t)(found - contents->modules.items) : SIZE_MAX;
}

static kf_status compare_stored(kf_window *windows, bool *same, kf_error *error) {
    const uint64_t total = windows[0].range.size;
    *same = total == windows[1].range.size;
    for (uint64_t at = 0; *same && at < total; at += KF_WINDOW_SIZE) {
        const size_t size = (size_t)KF_MIN(total - at, KF_WINDOW_SIZE);
        kf_view views[2];
        for (size_t side = 0; side < 2; side++)
            KF_TRY(kf_window_at(&windows[side], at, size, size, "an image", &views[side], error));
        *same = memcmp(views[0].bytes, views[1].bytes, size) == 0;
    }
    return KF_OK;
}

/* Storing an image without compression pads it, so the longer one may end in zeros. */
static kf_status compare_decoded(const kf_plan *plan, size_t old, const kf_plan *written, size_t new,
                                 bool *same, kf_error *error) {
    uint8_t *before = NULL;
    uint8_t *after = NULL;
    const size_t size = (size_t)kf_binary_image(plan->binary, old)->size;
    kf_status status = kf_read_whole_image(plan->binary, old, &before, error);
    if (status == KF_OK)
        status = kf_read_whole_image(written->binary, new, &after, error);
    *same = status == KF_OK && kf_binary_image(written->binary, new)->size - size < 8 &&
            memcmp(before, after, size) == 0;
    free(before);
    free(after);
    return status;
}

static kf_status compare_images(const kf_plan *plan, size_t module, size_t old, const kf_plan *written,
                                size_t new, bool *same, kf_error *error) {
    const kf_image *before = kf_binary_image(plan->binary, old);
    const kf_image *after = kf_binary_image(written->binary, new);
    *same = memcmp(&before->target, &after->target, sizeof before->target) == 0;
    if (!*same)
        return KF_OK;
    if (before->compression != after->compression || (before->bundle_offset && plan->modules[module].rebuilt))
        return compare_decoded(plan, old, written, new, same, error);
    kf_window windows[] = {{.range = {plan->file.source, before->offset, before->stored_size}},
                           {.range = {written->file.source, after->offset, after->stored_size}}};
    const kf_status status = compare_stored(windows, same, error);
    kf_window_close(&windows[0]);
    kf_window_close(&windows[1]);
    return status;
}

static bool is_registered(kf_role role) {
    return role != KF_ROLE_LINK_INPUT && role != KF_ROLE_UNREGISTERED;
}

static kf_status confirm_module(const kf_plan *plan, size_t module, const kf_plan *written, bool *same,
                                kf_error *error) {
    const kf_module *before = kf_plan_module(plan, module);
    const size_t kept = kf_plan_kept_images(plan, module);
    const kf_module *after = kf_binary_module(written->binary, kf_written_module(plan, module, written));
    if (!after) {
        *same = !kept && before->format == KF_FORMAT_CUBIN;
        return KF_OK;
    }
    /* In an object, which module is device-linked is told from the images, and so may change. */
    *same = (before->role == after->role ||
             (plan->is_object && is_registered(before->role) && is_registered(after->role))) &&
            (plan->modules[module].added.size ? after->image_count > kept : after->image_count == kept);
    for (size_t i = 0, next = after->first_image; *same && i < before->image_count; i++)
        if (!kf_plan_changes(plan, module)[i].dropped)
            KF_TRY(compare_images(plan, module, before->first_image + i, written, next++, same, error));
    return KF_OK;
}

kf_status kf_confirm_images(const kf_plan *plan, const kf_plan *written, kf_error *error) {
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        bool same;
        KF_TRY(confirm_module(plan, i, written, &same, error));
        if (!same)
            return KF_REFUSE(error, "module %zu differs", i);
    }
    return KF_OK;
}
