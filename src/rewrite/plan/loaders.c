/* Every pair of GPU and driver that the named setups stand for. */
#include "rewrite/plan/selection.h"

#include "support/memory.h"
#include "target/versions.h"

#include <string.h>

static void add(kf_loaders *loaders, kf_target gpu, int cuda, bool force_jit) {
    for (size_t i = 0; i < loaders->count; i++) {
        const kf_loader *known = &loaders->items[i];
        if (memcmp(&known->gpu, &gpu, sizeof gpu) == 0 && known->driver.cuda == cuda &&
            known->driver.force_jit == force_jit)
            return;
    }
    KF_HEAP_APPEND(*loaders, (kf_loader){gpu, {.cuda = cuda, .force_jit = force_jit}});
}

static void add_for_nvidia(kf_loaders *loaders, kf_target gpu, const kf_driver *driver) {
    add(loaders, gpu, driver->cuda, false);
    add(loaders, gpu, driver->cuda, driver->force_jit);
    const kf_release *previous = NULL;
    for (const kf_release *release = kf_newest_release(); !driver->cuda && release != previous;
         previous = release, release = kf_release_of_cuda(release->cuda - 1))
        add(loaders, gpu, release->cuda, false);
}

kf_loaders kf_list_loaders(const kf_setups *setups, bool future) {
    kf_loaders loaders = {0};
    for (size_t i = 0; i < setups->count; i++) {
        const kf_setup *each = &setups->items[i];
        if (each->gpu.target.kind == KF_CODE_SASS)
            add_for_nvidia(&loaders, each->gpu.target, &each->driver);
        else
            add(&loaders, each->gpu.target, 0, false);
    }
    if (future)
        add(&loaders, (kf_target){.kind = KF_CODE_SASS, .arch = KF_FUTURE_CAPABILITY}, 0, false);
    return loaders;
}
