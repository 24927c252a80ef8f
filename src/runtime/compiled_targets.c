#include "runtime/embedded.h"
#include "verdict/target_set.h"

#include <kernfit/startup.h>

#include <stdlib.h>

static kf_status add_targets(void *set, kf_binary *binary, kf_error *error) {
    const kf_contents *contents = &binary->contents;
    for (size_t i = 0; i < contents->modules.count; i++) {
        const kf_module *module = &contents->modules.items[i];
        const kf_image *images = kf_module_images(contents, module);
        /* nvcc's link step adds a module for its default target, with no kernels in it. */
        const kf_image_summary *summary = NULL;
        if (module->role == KF_ROLE_DEVICE_LINKED && module->image_count)
            KF_TRY(kf_binary_summary(binary, module->first_image + (size_t)kf_module_sample(contents, module),
                                     &summary, error));
        if (summary && summary->legibility == KF_LEGIBLE && !summary->kernel_count)
            continue;
        if (!kf_target_set_add_images(set, images, module->image_count))
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

kf_status kf_compiled_targets(const void *address, kf_target *targets, size_t capacity, size_t *count,
                              kf_error *error) {
    if (!count || (capacity && !targets))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "kf_compiled_targets needs a place for its result");
    kf_target_set set = {0};
    const kf_status status = kf_embedded_visit(address, add_targets, &set, error);
    *count = status == KF_OK ? set.count : 0;
    for (size_t i = 0; i < KF_MIN(*count, capacity); i++)
        targets[i] = set.items[i].target;
    free(set.items);
    return status;
}
