#include "advice/flags.h"

#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"

#include <stdlib.h>

enum { THOR_BEFORE_RENAMING = 101 };

typedef struct planner {
    const kf_destination *destinations;
    size_t count;
    kf_span toolkits; /* that a target should be within */
    kf_flags *flags;
} planner;

kf_target kf_own_target(kf_target gpu, int driver_cuda) {
    const int thor = kf_current_capability(THOR_BEFORE_RENAMING);
    if (gpu.kind == KF_CODE_AMD)
        gpu.xnack = gpu.sramecc = KF_FEATURE_ANY;
    else if (kf_current_capability(gpu.arch) == thor && driver_cuda)
        gpu.arch = driver_cuda < KF_CUDA_UNIFIED_JETSON ? THOR_BEFORE_RENAMING : thor;
    return gpu;
}

kf_span kf_toolkits_for_target(kf_target target, const kf_driver *driver) {
    return (kf_span){kf_first_toolkit(target), kf_tighter_bound(kf_toolkits_for_gpu(target.arch).newest,
                                                                kf_newest_toolkit_for(driver))};
}

static bool is_covered(const kf_flags *flags, const kf_destination *destination) {
    for (size_t i = 0; i < flags->targets.count; i++)
        if (kf_target_fits(flags->targets.items[i], destination->gpu, destination->driver.cuda))
            return true;
    return false;
}

static const kf_destination *oldest_uncovered(const planner *plan) {
    const kf_destination *oldest = NULL;
    for (const kf_destination *next = plan->destinations; next < plan->destinations + plan->count; next++)
        if ((!oldest || next->gpu.arch < oldest->gpu.arch) && !is_covered(plan->flags, next))
            oldest = next;
    return oldest;
}

/* First that one toolkit can write it beside the others, then how many more GPUs it covers. */
static size_t worth_of(const planner *plan, kf_target target) {
    const kf_span writers = kf_toolkits_for_gpu(target.arch);
    const kf_span both = {KF_MAX(writers.oldest, plan->toolkits.oldest),
                          kf_tighter_bound(writers.newest, plan->toolkits.newest)};
    const bool writable = writers.oldest ? !kf_span_is_empty(both) : !plan->toolkits.newest;
    size_t worth = writable ? plan->count + 1 : 0;
    for (const kf_destination *next = plan->destinations; next < plan->destinations + plan->count; next++)
        worth += kf_target_fits(target, next->gpu, next->driver.cuda) && !is_covered(plan->flags, next);
    return worth;
}

/* The GPU's own target, unless an older one is worth more. */
static kf_target best_target(const planner *plan, const kf_destination *destination) {
    kf_target best = kf_own_target(destination->gpu, destination->driver.cuda);
    if (best.kind == KF_CODE_AMD)
        return best;
    size_t count;
    const kf_architecture *architectures = kf_architectures(&count);
    while (count--) {
        const kf_target other = {.kind = KF_CODE_SASS, .arch = architectures[count].capability};
        if (kf_target_fits(other, destination->gpu, destination->driver.cuda) &&
            worth_of(plan, other) > worth_of(plan, best))
            best = other;
    }
    return best;
}

static int compare_targets(const void *a, const void *b) {
    return kf_target_compare(*(const kf_target *)a, *(const kf_target *)b);
}

static kf_status choose_targets(const planner *plan, kf_error *error) {
    kf_flags *flags = plan->flags;
    for (const kf_destination *next; (next = oldest_uncovered(plan));) {
        const kf_target target = best_target(plan, next);
        if (!kf_target_fits(target, next->gpu, next->driver.cuda))
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "a GPU is neither a capability nor an AMD processor");
        if (!KF_PUSH(flags->targets, target))
            return KF_FAIL_MEMORY(error);
    }
    if (flags->targets.count)
        qsort(flags->targets.items, flags->targets.count, sizeof(kf_target), compare_targets);
    return KF_OK;
}

kf_status kf_flags_plan(const kf_destination *destinations, size_t count, kf_flags_options options,
                        kf_flags *flags, kf_error *error) {
    *flags = (kf_flags){0};
    if (!count)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "there is no GPU to build for");
    int by_gpus = 0;
    int by_drivers = 0;
    for (const kf_destination *next = destinations; next < destinations + count; next++) {
        if (next->gpu.kind != destinations->gpu.kind)
            return KF_FAIL(error, KF_ERROR_ARGUMENT,
                           "NVIDIA and AMD GPUs need separate builds; ask for one vendor's at a time");
        const kf_target own = kf_own_target(next->gpu, next->driver.cuda);
        by_gpus = kf_tighter_bound(by_gpus, kf_toolkits_for_gpu(own.arch).newest);
        by_drivers = kf_tighter_bound(by_drivers, kf_newest_toolkit_for(&next->driver));
    }
    const int newest = options.toolkit ? options.toolkit : kf_tighter_bound(by_gpus, by_drivers);
    KF_TRY(choose_targets(&(planner){destinations, count, {options.toolkit, newest}, flags}, error));
    if (destinations->gpu.kind == KF_CODE_AMD) {
        flags->sufficient = true;
        return KF_OK;
    }
    flags->ptx = !options.no_ptx;
    flags->toolkits.newest = by_drivers;
    for (size_t i = 0; i < flags->targets.count; i++) {
        const kf_span writers = kf_toolkits_for_gpu(flags->targets.items[i].arch);
        flags->toolkits.oldest = KF_MAX(flags->toolkits.oldest, writers.oldest);
        flags->toolkits.newest = kf_tighter_bound(flags->toolkits.newest, writers.newest);
    }
    return kf_flags_explain(destinations, count, options.toolkit, flags, error);
}

void kf_flags_free(kf_flags *flags) {
    for (size_t i = 0; i < flags->notes.count; i++)
        free(flags->notes.items[i]);
    free((void *)flags->notes.items);
    free(flags->targets.items);
    *flags = (kf_flags){0};
}
