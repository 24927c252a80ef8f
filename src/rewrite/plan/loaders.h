/* Every pair of GPU and driver that the named setups stand for. */
#ifndef KF_REWRITE_PLAN_LOADERS_H
#define KF_REWRITE_PLAN_LOADERS_H

#include "rewrite/plan/plan.h"
#include "survey/setups.h"
#include "verdict/choose.h"

typedef struct kf_loader {
    kf_target gpu;
    kf_driver driver;
} kf_loader;

typedef KF_ARRAY(kf_loader) kf_loaders;

/* A setup with no driver stands for every driver, and one that forces the JIT also for the same without that.
 * With `future`, a GPU that is newer than all is added. False when memory runs out. */
bool kf_list_loaders(const kf_setups *setups, bool future, kf_loaders *loaders);

static inline kf_choice kf_loader_choice(const kf_loader *loader, const kf_plan *plan, size_t module) {
    return kf_choose(kf_plan_module(plan, module), kf_plan_images(plan, module), loader->gpu,
                     &loader->driver);
}

#endif
