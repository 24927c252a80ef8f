#include "formats/wrappers.h"

#include "base/limits.h"

static kf_status find(kf_window *window, kf_wrappers *wrappers, kf_error *error) {
    for (uint64_t at = 0;; at++) {
        KF_TRY(kf_window_find(window, &at, KF_WRAPPER_MAGIC, 4, error));
        if (!kf_range_holds(window->range, at, KF_WRAPPER_SIZE))
            return KF_OK;
        kf_view view;
        KF_TRY(kf_window_at(window, at, KF_WRAPPER_SIZE, KF_WINDOW_SIZE, "a wrapper", &view, error));
        const uint32_t version = kf_u32(view.bytes + 4);
        if (version != KF_WRAPPER_PLAIN && version != KF_WRAPPER_LINKED)
            continue;
        if (wrappers->count == KF_MAX_MODULES)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it registers more than the limit of %d modules",
                           KF_MAX_MODULES);
        const kf_wrapper wrapper = {window->range.offset + at, kf_u64(view.bytes + KF_WRAPPER_POINTER), 0,
                                    version == KF_WRAPPER_LINKED};
        if (!KF_PUSH(*wrappers, wrapper))
            return KF_FAIL_MEMORY(error);
    }
}

kf_status kf_wrappers_find(kf_range range, kf_wrappers *wrappers, kf_error *error) {
    kf_window window = {.range = range};
    const kf_status status = find(&window, wrappers, error);
    kf_window_close(&window);
    return status;
}

/* A device link writes machine code only. */
static bool could_be_linked(const kf_contents *contents, const kf_module *module) {
    const kf_image *images = kf_module_images(contents, module);
    for (size_t i = 0; i < module->image_count; i++)
        if (images[i].target.kind != KF_CODE_SASS)
            return false;
    return module->format == KF_FORMAT_FATBIN && module->role == KF_ROLE_REGISTERED;
}

static void guess_linked(size_t linked_count, kf_contents *contents) {
    size_t candidates = 0;
    for (size_t i = 0; i < contents->modules.count; i++)
        candidates += could_be_linked(contents, &contents->modules.items[i]);
    for (size_t i = 0; i < contents->modules.count; i++)
        if (could_be_linked(contents, &contents->modules.items[i]))
            contents->modules.items[i].role =
                candidates <= linked_count ? KF_ROLE_DEVICE_LINKED : KF_ROLE_MAYBE_LINKED;
}

void kf_wrappers_assign_roles(const kf_wrappers *wrappers, kf_contents *contents) {
    size_t lost_linked = 0;
    for (size_t i = 0; i < wrappers->count; i++) {
        const kf_wrapper *wrapper = &wrappers->items[i];
        kf_module *module = kf_contents_module_at(contents, wrapper->fatbin);
        if (!module)
            lost_linked += wrapper->linked;
        else if (module->role != KF_ROLE_LINK_INPUT)
            module->role = wrapper->linked ? KF_ROLE_DEVICE_LINKED : KF_ROLE_REGISTERED;
    }
    if (lost_linked)
        guess_linked(lost_linked, contents);
}
