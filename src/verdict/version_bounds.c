#include "verdict/version_bounds.h"

#include "target/gpu_facts.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/excuses.h"
#include "verdict/fit.h"

#include <stdlib.h>

kf_span kf_toolkits_for_gpu(int capability) {
    const kf_architecture *architecture = kf_architecture_of(capability);
    return architecture ? (kf_span){architecture->first_toolkit, architecture->last_toolkit}
                        : (kf_span){0, 0};
}

kf_span kf_drivers_for_gpu(int capability) {
    const kf_gpu gpu = {.target = {.kind = KF_CODE_SASS, .arch = (uint16_t)capability}};
    const kf_architecture *architecture = kf_architecture_of(capability);
    return (kf_span){kf_gpu_first_driver(&gpu), architecture ? architecture->last_driver : 0};
}

int kf_oldest_driver(const kf_judgement *judgement) {
    if (judgement->gpu.target.kind != KF_CODE_SASS)
        return 0;
    int oldest = KF_MAX(judgement->gpu_drivers.oldest, kf_oldest_driver_for_toolkit(judgement->runtime));
    bool relinks = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        relinks =
            relinks || (judgement->states[i].relinked && judgement->states[i].outcome != KF_OUTCOME_IGNORED);
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_module_state *state = &judgement->states[i];
        const bool counts =
            (state->outcome != KF_OUTCOME_IGNORED && state->outcome != KF_OUTCOME_OTHER_GPUS) ||
            (state->excuse == KF_EXCUSE_UNREGISTERED && judgement->needs_text_ptx &&
             kf_is_text_ptx(judgement, i)) ||
            (relinks && kf_module_at(judgement, i)->role == KF_ROLE_LINK_INPUT);
        if (!counts || state->choice.image < 0)
            continue;
        kf_image image = kf_images_of(judgement, i)[state->choice.image];
        if (!image.toolkit && (!judgement->runtime || state->choice.reasons))
            image.toolkit = judgement->contents->info.toolkit;
        oldest = KF_MAX(oldest, kf_image_oldest_driver(&image));
        if (image.target.kind == KF_CODE_SASS && !kf_target_fits(image.target, judgement->gpu.target, 0))
            oldest = KF_MAX(oldest, KF_CUDA_UNIFIED_JETSON);
    }
    return oldest;
}

kf_span kf_drivers_for_contents(const kf_contents *contents) {
    const int floor = kf_oldest_driver_for_toolkit(KF_MAX(contents->info.runtime, contents->info.toolkit));
    kf_span drivers = {0, 0};
    bool has_machine_code = false;
    for (size_t i = 0; i < contents->images.count; i++) {
        const kf_image *image = &contents->images.items[i];
        const int needed = KF_MAX(floor, kf_image_oldest_driver(image));
        if (image->target.kind == KF_CODE_SASS) {
            has_machine_code = true;
            drivers.oldest = KF_MAX(drivers.oldest, needed);
        } else if (image->target.kind == KF_CODE_PTX) {
            drivers.newest = KF_MAX(drivers.newest, needed);
        }
    }
    return has_machine_code ? drivers : (kf_span){drivers.newest, drivers.newest};
}

void kf_text_add_driver_branch(kf_text *text, int cuda) {
    const kf_release *release = kf_release_of_cuda(cuda);
    /* People know a branch by its public drivers: R450, although 445 already reported CUDA 11.0. */
    const long branch = release->linux_driver ? strtol(release->linux_driver, NULL, 10) : release->branch;
    if (cuda > kf_newest_release()->cuda)
        kf_text_add(text, "a driver after R%ld", branch);
    else
        kf_text_add(text, "R%ld (CUDA " KF_CUDA_FORMAT ")", branch, KF_CUDA_PARTS(release->cuda));
}
