/* Which images `slim` drops, and the record of what that costs. */
#ifndef KF_REWRITE_PLAN_SELECTION_H
#define KF_REWRITE_PLAN_SELECTION_H

#include "rewrite/plan/plan.h"
#include "survey/setups.h"
#include "target/target_list.h"
#include "verdict/choose.h"

typedef struct kf_loader {
    kf_target gpu;
    kf_driver driver;
} kf_loader;

typedef KF_ARRAY(kf_loader) kf_loaders;

/* A setup with no driver stands for every driver, and one that forces the JIT also for the same without that.
 * With `future`, a GPU that is newer than all is added. Free its items. */
kf_loaders kf_list_loaders(const kf_setups *setups, bool future);

static inline kf_choice kf_loader_choice(const kf_loader *loader, const kf_plan *plan, size_t module) {
    return kf_choose(kf_plan_module(plan, module), kf_plan_images(plan, module), loader->gpu,
                     &loader->driver);
}

/* Marks as dropped each image that none of the loaders needs, whatever its module's freedom. What `targets`
 * names stays too, and for PTX in that list, the PTX that would stand in for it. */
kf_status kf_drop_unused_images(kf_plan *plan, const kf_loaders *loaders, const kf_target_list *targets,
                                kf_error *error);

/* Fills the plan's record with the named GPUs. With `every_type`, it also gets each of those that loses code,
 * which may take reading a few images. */
kf_status kf_fill_slim_record(kf_plan *plan, const kf_setups *named, const kf_setups *every_type,
                              kf_error *error);

#endif
