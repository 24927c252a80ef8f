#include "rewrite/plan/loaders.h"

#include "target/versions.h"

#include <string.h>

static bool add(kf_loaders *loaders, kf_target gpu, int cuda, bool force_jit) {
    const kf_loader loader = {gpu, {.cuda = cuda, .force_jit = force_jit}};
    for (size_t i = 0; i < loaders->count; i++) {
        const kf_loader *known = &loaders->items[i];
        if (memcmp(&known->gpu, &gpu, sizeof gpu) == 0 && known->driver.cuda == cuda &&
            known->driver.force_jit == force_jit)
            return true;
    }
    return KF_PUSH(*loaders, loader);
}

static bool add_setup(kf_loaders *loaders, const kf_setup *setup) {
    const kf_target gpu = setup->gpu.target;
    if (gpu.kind != KF_CODE_SASS)
        return add(loaders, gpu, 0, false);
    bool ok = add(loaders, gpu, setup->driver.cuda, false) &&
              add(loaders, gpu, setup->driver.cuda, setup->driver.force_jit);
    const kf_release *previous = NULL;
    for (const kf_release *release = kf_newest_release(); ok && !setup->driver.cuda && release != previous;
         previous = release, release = kf_release_of_cuda(release->cuda - 1))
        ok = add(loaders, gpu, release->cuda, false);
    return ok;
}

bool kf_list_loaders(const kf_setups *setups, bool future, kf_loaders *loaders) {
    for (size_t i = 0; i < setups->count; i++)
        if (!add_setup(loaders, &setups->items[i]))
            return false;
    return !future || add(loaders, (kf_target){.kind = KF_CODE_SASS, .arch = KF_FUTURE_CAPABILITY}, 0, false);
}
