#include "doctor/code_findings.h"

#include "advice/result.h"
#include "base/limits.h"
#include "base/words.h"
#include "doctor/checks.h"
#include "doctor/cures.h"
#include "doctor/hooks.h"
#include "loader/gpu_libraries.h"
#include "packages/sources.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* The driver compiles about 1 MiB of PTX a second, and only the modules that are used. */
#define NOTICEABLE_PTX (32 * KF_MIB)

/* The usual cause needs no list of targets. NULL for any other. */
static const char *range_of_gpus(kf_pool *pool, const kf_file *file, const kf_result *result, kf_target gpu) {
    int oldest = INT_MAX;
    int newest = 0;
    for (size_t i = 0; i < file->targets.count; i++) {
        const kf_target target = file->targets.items[i].target;
        if (target.kind == KF_CODE_SASS || target.kind == KF_CODE_PTX) {
            oldest = KF_MIN(oldest, target.arch);
            newest = KF_MAX(newest, target.arch);
        }
    }
    if (result->reason != KF_REASON_NO_IMAGE || kf_full_result_of(result)->lost_code_to_slimming ||
        gpu.kind != KF_CODE_SASS || oldest >= newest || (gpu.arch >= oldest && gpu.arch / 10 <= newest / 10))
        return NULL;
    return kf_compose(pool, "It has code for GPUs from %d.%d to %d.%d.", oldest / 10, oldest % 10,
                      newest / 10, newest % 10);
}

static const char *cause_in(kf_examination *exam, const kf_examined *examined, const kf_part *at,
                            size_t setup, const kf_result *result) {
    kf_pool *pool = exam->pool;
    char capability[KF_TARGET_NAME_SIZE];
    const kf_package *owner = at->asset ? kf_whole_of(at->asset->owner) : NULL;
    const char *name = !owner ? at->path
                       : owner == examined->package
                           ? kf_file_name(at->path)
                           : kf_compose(pool, "%s of %s", kf_file_name(at->path), kf_label_of(pool, owner));
    const kf_gpu *gpu = &exam->request->setups.items[setup].gpu;
    const char *range = range_of_gpus(pool, at->file, result, gpu->target);
    const bool is_drivers = kf_kind_of_failure(result) == KF_FINDING_DRIVER_TOO_OLD;
    return kf_compose(pool, "%s %s on %s%s. %s", name,
                      result->verdict == KF_VERDICT_FAILS     ? "does not run"
                      : result->verdict == KF_VERDICT_PARTIAL ? "runs only in part"
                                                              : "may not run",
                      kf_gpu_capability(gpu, capability), is_drivers ? " with this driver" : "",
                      range ? range : kf_cause_of_failure(pool, result));
}

static bool is_due_to(const kf_result *result, kf_reason reason) {
    return result->reasons >> reason & 1;
}

static kf_cure cure_of(kf_examination *exam, const kf_examined *examined, const kf_part *at, size_t setup,
                       const kf_result *result) {
    kf_pool *pool = exam->pool;
    const kf_package *owner = at->asset ? kf_whole_of(at->asset->owner) : NULL;
    const kf_cuda_library *library = owner ? kf_library_of_wheel(owner->name) : NULL;
    const char *older = library ? kf_wheel_for_old_gpus(pool, library, kf_cuda_major_of_package(owner->name),
                                                        &exam->request->setups)
                                : NULL;
    kf_cure cure = {0};
    if (owner && kf_full_result_of(result)->lost_code_to_slimming)
        cure = kf_cure_by_reinstalling(exam, at->asset->owner);
    else if (owner && owner != examined->package && kf_requirement_broken_by(examined, owner))
        cure = kf_cure_by_requirements(exam, &KF_WORDS(kf_requirement_broken_by(examined, owner)->text));
    else if (older)
        cure = (kf_cure){kf_compose(pool, "Go back to the last %s that has code for this GPU.",
                                    library->product ? library->product : owner->title),
                         kf_step_for(pool, KF_STEP_INSTALL, older)};
    else if (owner == examined->package ||
             (owner && examined->package->framework && result->reason != KF_REASON_NO_IMAGE))
        cure = kf_cure_by_other_build(exam, examined);
    const bool is_published =
        owner && (owner->conda_name || owner->is_vendor || kf_is_published_binary(&exam->inventory, owner));
    return kf_widen_cure(pool, result, &exam->request->setups.items[setup], cure, !is_published);
}

void kf_report_failing_code(kf_examination *exam, kf_examined *examined, const kf_code_totals *sum,
                            size_t setup) {
    const kf_part *at = sum->worst;
    const kf_result *result = sum->result;
    kf_finding finding;
    const char *message = cause_in(exam, examined, at, setup, result);
    if (kf_driver_misses_gpu(exam->pool, &exam->request->setups.items[setup], &finding)) {
        kf_remark(examined, KF_HEALTH_BROKEN, "It needs a driver that supports the GPU.");
    } else if (exam->request->has_other_vendor && is_due_to(result, KF_REASON_OTHER_VENDOR)) {
        kf_remark(examined, KF_HEALTH_UNKNOWN,
                  "It is for this machine's other kind of GPU; --gpu names that one.");
        examined->is_settled = true;
    } else if (kf_kind_of_failure(result) == KF_FINDING_MACHINE) {
        kf_add_finding(
            exam, examined,
            (kf_finding){KF_FINDING_MACHINE, true, message, .cure = kf_general_cure(exam->pool, result)});
    } else if (at->link && kf_is_shadowing(examined, at->link)) {
        kf_report_shadowing(exam, examined, at->link, "which does not run on this GPU and driver");
    } else {
        kf_add_finding(
            exam, examined,
            (kf_finding){kf_kind_of_failure(result), true, message,
                         .cure = cure_of(exam, examined, at, setup, result),
                         .alternative = kf_cure_by_repair(exam->pool, kf_tree_of(exam), &sum->repair,
                                                          &exam->request->setups.items[setup])});
    }
}

void kf_report_unreadable_code(kf_examination *exam, kf_examined *examined, const kf_part *at,
                               const char *problem) {
    const kf_asset *asset = at->asset;
    /* A framework's modules still load without their ends, and its kernels are in the files that its row
     * names. */
    if (asset && !asset->file->flaw && kf_is_damaged(asset) && kf_is_extension_module(asset) &&
        kf_facts_of(examined->package)->entries && examined->package->has_device_code &&
        asset != examined->linkage.entry)
        return;
    if (asset && asset->file->node.kind == KF_NODE_FILE && asset->listed_size &&
        asset->listed_size != asset->size)
        kf_add_finding(
            exam, examined,
            (kf_finding){KF_FINDING_MISSING_LIBRARY, true,
                         kf_compose(exam->pool,
                                    "%s has %" PRIu64 " bytes, and %s lists %" PRIu64 ". It cannot be read.",
                                    kf_file_name(at->path), asset->size,
                                    kf_label_of(exam->pool, asset->owner), asset->listed_size),
                         .cure = kf_cure_by_reinstalling(exam, asset->owner)});
    else
        kf_remark(examined, KF_HEALTH_UNKNOWN,
                  kf_compose(exam->pool, "%s cannot be read: %s.", at->path, problem));
}

void kf_report_lesser_code(kf_examination *exam, kf_examined *examined, const kf_code_totals *sum,
                           size_t setup) {
    kf_pool *pool = exam->pool;
    char capability[KF_TARGET_NAME_SIZE];
    kf_gpu_capability(&exam->request->setups.items[setup].gpu, capability);
    if (sum->worst)
        kf_remark(examined, KF_HEALTH_UNKNOWN, cause_in(exam, examined, sum->worst, setup, sum->result));
    if (sum->optional.count)
        kf_add_finding(exam, examined,
                       (kf_finding){KF_FINDING_OPTIONAL_CODE, false,
                                    .message = kf_compose(
                                        pool, "Some code in %s does not run on %s. It is probably optional.",
                                        kf_pool_list(pool, &sum->optional, 3), capability)});
    if (sum->jit_bytes >= NOTICEABLE_PTX) {
        kf_text size = {0};
        kf_text_add_size(&size, sum->jit_bytes);
        const char *limit = kf_setting(exam, "CUDA_CACHE_MAXSIZE");
        kf_add_finding(
            exam, examined,
            (kf_finding){
                KF_FINDING_SLOW_START, false,
                kf_compose(
                    pool,
                    "The driver must compile up to %s of its PTX for %s, so the first run starts slowly.",
                    kf_pool_take(pool, &size), capability),
                .cure = {"Later runs use the driver's cache, if it is large enough.",
                         limit ? NULL : kf_step_to_set(pool, "CUDA_CACHE_MAXSIZE", "4294967296")},
                .alternative = kf_cure_by_repair(exam->pool, kf_tree_of(exam), &sum->repair,
                                                 &exam->request->setups.items[setup])});
    }
}
