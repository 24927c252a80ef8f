/* What `check` finds in a package's files, and in the libraries that it loads. */
#include "doctor/examination.h"

#include "advice/jetson.h"
#include "advice/result.h"
#include "base/limits.h"
#include "doctor/machine_faults.h"
#include "doctor/other_build.h"
#include "doctor/repair_offer.h"
#include "doctor/vendors.h"
#include "doctor/verdict_words.h"
#include "gate/package_rules.h"
#include "loader/gpu_libraries.h"
#include "scan/examine.h"
#include "target/words.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The driver compiles about 1 MiB of PTX a second, and only the modules that are used. */
#define NOTICEABLE_PTX (32 * KF_MIB)

/* A file that bears on a package. */
typedef struct part {
    const char *path;
    const kf_asset *asset; /* NULL for one of the system's */
    const kf_link *link;   /* NULL unless the package loads it */
    bool is_essential;     /* false for a file of a dependency, or one that only some functions open */
} part;

typedef KF_ARRAY(part) parts;

static parts parts_of(const kf_examination *exam, const kf_examined *examined) {
    parts all = {0};
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        const bool is_own = link->asset && kf_whole_of(link->asset->owner) == examined->package;
        if (link->path && *link->name && !link->is_inherited && (!is_own || kf_is_shadowing(examined, link)))
            KF_APPEND(
                exam->pool, all,
                (part){link->asset ? link->asset->path : link->path, link->asset, link, !link->is_optional});
    }
    const size_t linked = all.count;
    for (size_t p = 0; p < examined->used.count; p++) {
        kf_package *package = examined->used.items[p];
        const bool is_own = kf_whole_of(package) == examined->package;
        if (!is_own && (kf_is_vendor_package(package->name) || kf_examined_as(exam, kf_whole_of(package)) ||
                        !kf_has_gpu_files(&exam->inventory, package)))
            continue;
        for (size_t a = 0; a < package->assets.count; a++) {
            const kf_asset *asset = package->assets.items[a];
            if (asset->exists && kf_family_of(package) != KF_FAMILY_TRITON)
                KF_APPEND(exam->pool, all, (part){asset->path, asset, NULL, is_own});
        }
    }
    /* The package's own files come first, since replacing it replaces its libraries too. */
    parts ordered = {0};
    for (size_t i = 0; i < all.count; i++)
        KF_APPEND(exam->pool, ordered, all.items[(i + linked) % all.count]);
    return ordered;
}

kf_status kf_survey_packages(kf_examination *exam, kf_error *error) {
    kf_installed files = {0};
    bool *is_listed = kf_pool_allocate(exam->pool, exam->inventory.packages.count + 1);
    for (size_t p = 0; is_listed && p < exam->packages.count; p++) {
        const parts all = parts_of(exam, &exam->packages.items[p]);
        for (size_t i = 0; i < all.count; i++) {
            KF_APPEND(exam->pool, files.paths, all.items[i].path);
            /* A RECORD tells the rules across files which of them ship together. */
            const kf_package *owner = all.items[i].asset ? all.items[i].asset->owner : NULL;
            if (owner && owner->metadata && !owner->lacks_record && !is_listed[owner->index] &&
                kf_has_gpu_files(&exam->inventory, owner))
                KF_APPEND(exam->pool, files.paths, kf_compose(exam->pool, "%s/RECORD", owner->metadata));
            if (owner)
                is_listed[owner->index] = true;
        }
    }
    const kf_inputs inputs = {.installed = &files};
    const kf_questions questions = {.setups = exam->request->setups.items,
                                    .setup_count = exam->request->setups.count,
                                    .check = exam->request->check};
    KF_TRY(kf_survey_run(&inputs, &questions, &exam->survey, error));
    /* A scan turns each failure into an error of its file, but this one says nothing of the file. */
    for (size_t i = 0; i < exam->survey.files.count; i++)
        if (exam->survey.files.items[i].error && strstr(exam->survey.files.items[i].error, "out of memory"))
            return KF_FAIL_MEMORY(error);
    return kf_apply_package_rules(&exam->survey, &inputs, false, error);
}

static int compare_path(const void *path, const void *file) {
    return strcmp(path, ((const kf_file *)file)->path);
}

/* A file that has several names was surveyed under one of them. */
static const kf_file *file_of(const kf_examination *exam, const char *path) {
    const kf_files *files = &exam->survey.files;
    return files->count ? bsearch(path, files->items, files->count, sizeof *files->items, compare_path)
                        : NULL;
}

/* How one file fares on one setup, among the others. */
typedef struct fate {
    const kf_result *result;
    kf_verdict verdict; /* `none` when it does not count */
    bool is_optional;
} fate;

static fate fate_of(const kf_file *file, size_t setup) {
    const kf_ruling *ruling = &file->rulings[setup];
    return (fate){ruling->result, ruling->standing.verdict, kf_ruling_is_optional(ruling)};
}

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

static const char *cause_in(kf_examination *exam, const kf_examined *examined, const part *at, size_t setup,
                            const kf_result *result) {
    kf_pool *pool = exam->pool;
    char capability[KF_TARGET_NAME_SIZE];
    const kf_package *owner = at->asset ? kf_whole_of(at->asset->owner) : NULL;
    const char *name = !owner ? at->path
                       : owner == examined->package
                           ? kf_file_name(at->path)
                           : kf_compose(pool, "%s of %s", kf_file_name(at->path), kf_label_of(pool, owner));
    const kf_gpu *gpu = &exam->request->setups.items[setup].gpu;
    const char *range = range_of_gpus(pool, file_of(exam, at->path), result, gpu->target);
    const bool is_drivers = kf_kind_of_failure(result) == KF_FINDING_DRIVER_TOO_OLD;
    return kf_compose(pool, "%s %s on %s%s. %s", name,
                      result->verdict == KF_VERDICT_FAILS     ? "does not run"
                      : result->verdict == KF_VERDICT_PARTIAL ? "runs only in part"
                                                              : "may not run",
                      kf_gpu_capability(gpu, capability), is_drivers ? " with this driver" : "",
                      range ? range : kf_advice_as_text(pool, result, KF_ADVICE_CAUSE));
}

static bool is_due_to(const kf_result *result, kf_reason reason) {
    return result->reasons >> reason & 1;
}

static kf_cure cure_of(kf_examination *exam, const kf_examined *examined, const part *at,
                       const kf_result *result) {
    kf_pool *pool = exam->pool;
    const kf_package *owner = at->asset ? kf_whole_of(at->asset->owner) : NULL;
    const char *older_cudnn = kf_cudnn_for(&exam->request->setups);
    kf_cure cure = {0};
    if (owner && kf_full_result_of(result)->lost_code_to_slimming)
        cure = kf_cure_by_reinstalling(exam, at->asset->owner);
    else if (owner && owner != examined->package && kf_requirement_broken_by(examined, owner))
        cure = kf_cure_by_requirements(exam, KF_ONE_WORD(kf_requirement_broken_by(examined, owner)->text));
    else if (owner && older_cudnn && strcmp(owner->name, "nvidia_cudnn_cu12") == 0)
        cure = (kf_cure){"Go back to the last cuDNN that has code for this GPU.",
                         kf_pip_install(pool, &exam->installer, "", KF_ONE_WORD(older_cudnn))};
    else if (owner == examined->package ||
             (owner && examined->package->framework && result->reason != KF_REASON_NO_IMAGE))
        cure = kf_cure_by_other_build(exam, examined);
    const kf_target gpu = exam->request->setups.items[0].gpu.target;
    if (cure.command && kf_kind_of_failure(result) == KF_FINDING_DRIVER_TOO_OLD &&
        !kf_is_past_last_jetpack(gpu, result->oldest_driver)) {
        kf_text branch = {0};
        kf_text_add_driver_for(&branch, gpu, result->oldest_driver);
        cure.fix = kf_compose(pool, "Update the driver to %s. Or, with this driver: %c%s",
                              kf_pool_take(pool, &branch), kf_lower(*cure.fix), cure.fix + (*cure.fix != 0));
    }
    cure = kf_with_amd_setting(pool, result, cure);
    if (!cure.fix)
        cure.fix = kf_advice_as_text(pool, result, KF_ADVICE_FIX);
    return cure;
}

static void report_failure(kf_examination *exam, kf_examined *examined, const part *at, size_t setup,
                           const kf_result *result, const kf_repair_offer *repair) {
    kf_finding finding;
    const char *message = cause_in(exam, examined, at, setup, result);
    const bool by_setting =
        is_due_to(result, KF_REASON_JIT_DISABLED) || is_due_to(result, KF_REASON_JIT_FORCED);
    if (kf_driver_misses_gpu(exam->pool, &exam->request->setups.items[setup], &finding)) {
        kf_remark(examined, KF_HEALTH_BROKEN, "It needs a driver that supports the GPU.");
    } else if (exam->request->has_other_vendor && is_due_to(result, KF_REASON_OTHER_VENDOR)) {
        kf_remark(examined, KF_HEALTH_UNKNOWN,
                  "It is for this machine's other kind of GPU; --gpu names that one.");
        examined->is_settled = true;
    } else if (kf_kind_of_failure(result) == KF_FINDING_MACHINE) {
        kf_add_finding(
            exam, examined,
            (kf_finding){
                KF_FINDING_MACHINE, true, message,
                .cure = {kf_advice_as_text(exam->pool, result, KF_ADVICE_FIX),
                         by_setting
                             ? "unset CUDA_DISABLE_PTX_JIT CUDA_DISABLE_JIT CUDA_FORCE_PTX_JIT CUDA_FORCE_JIT"
                             : NULL}});
    } else if (at->link && kf_is_shadowing(examined, at->link)) {
        kf_report_shadowing(exam, examined, at->link, "which does not run on this GPU and driver");
    } else {
        kf_add_finding(exam, examined,
                       (kf_finding){kf_kind_of_failure(result), true, message,
                                    .cure = cure_of(exam, examined, at, result),
                                    .alternative = kf_offer_of_repair(exam->pool, repair)});
    }
}

static void report_unreadable(kf_examination *exam, kf_examined *examined, const part *at,
                              const char *problem) {
    const kf_asset *asset = at->asset;
    if (asset && asset->listed_size && asset->listed_size != asset->size)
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

/* What the files of one package add up to on one setup. */
typedef struct totals {
    const part *worst;
    fate worst_fate;
    kf_words optional; /* names of files */
    uint64_t jit_bytes;
    kf_repair_offer repair;
} totals;

static bool is_worse(const kf_examination *exam, const part *at, fate now, const totals *sum) {
    if (!sum->worst || now.verdict < KF_VERDICT_PARTIAL || sum->worst_fate.verdict < KF_VERDICT_PARTIAL)
        return now.verdict > sum->worst_fate.verdict;
    /* Of one package's files that fail, the largest is the one that people know. */
    return at->asset && sum->worst->asset && at->asset->owner == sum->worst->asset->owner &&
           file_of(exam, at->path)->contents.info.module_count >
               file_of(exam, sum->worst->path)->contents.info.module_count;
}

/* Whether a build of the same file for another version of something runs, as Ollama's cuda_v12 beside
 * cuda_v13. */
static bool has_running_alternative(const kf_examination *exam, const kf_asset *asset, size_t setup) {
    const kf_assets *others = &asset->owner->assets;
    for (size_t i = 0; asset->machine && i < others->count; i++) {
        const kf_file *other =
            others->items[i] != asset && kf_are_alternatives(asset->path, others->items[i]->path)
                ? file_of(exam, others->items[i]->path)
                : NULL;
        if (other && other->rulings &&
            (other->rulings[setup].verdict == KF_VERDICT_NATIVE ||
             other->rulings[setup].verdict == KF_VERDICT_JIT))
            return true;
    }
    return false;
}

static bool is_optional(const kf_examination *exam, const kf_examined *examined, const part *at, fate now,
                        size_t setup) {
    const kf_asset *entry = examined->linkage.entry;
    if (!at->is_essential)
        return true;
    /* The libraries of a build that the package would not choose do not matter. */
    const kf_asset *build = at->link ? entry : at->asset;
    const kf_file *file = file_of(exam, build->path);
    if (file && file->rulings && file->rulings[setup].verdict >= KF_VERDICT_PARTIAL &&
        has_running_alternative(exam, build, setup))
        return true;
    /* A package's main file is never optional as a whole. */
    return now.is_optional && (at->asset != entry || now.verdict == KF_VERDICT_PARTIAL);
}

static totals add_up(kf_examination *exam, const kf_examined *examined, const parts *all, size_t setup) {
    totals sum = {.worst_fate.verdict = KF_VERDICT_JIT};
    for (size_t i = 0; i < all->count; i++) {
        const part *at = &all->items[i];
        const kf_file *file = file_of(exam, at->path);
        if (!file || !file->rulings)
            continue;
        const fate now = fate_of(file, setup);
        if (now.verdict >= KF_VERDICT_PARTIAL && is_optional(exam, examined, at, now, setup)) {
            kf_pool_add_once(exam->pool, &sum.optional,
                             at->is_essential || !at->asset ? kf_file_name(at->path)
                                                            : at->asset->owner->title);
        } else if (at->is_essential && now.verdict > KF_VERDICT_NATIVE) {
            if (is_worse(exam, at, now, &sum)) {
                sum.worst = at;
                sum.worst_fate = now;
            }
            kf_repair_offer_add(exam->pool, &sum.repair, at->path, now.result);
            sum.jit_bytes += now.verdict == KF_VERDICT_JIT ? now.result->jit_bytes : 0;
        }
    }
    return sum;
}

static void report_lesser(kf_examination *exam, kf_examined *examined, const totals *sum, size_t setup) {
    kf_pool *pool = exam->pool;
    char capability[KF_TARGET_NAME_SIZE];
    kf_gpu_capability(&exam->request->setups.items[setup].gpu, capability);
    if (sum->worst)
        kf_remark(examined, KF_HEALTH_UNKNOWN,
                  cause_in(exam, examined, sum->worst, setup, sum->worst_fate.result));
    if (sum->optional.count)
        kf_add_finding(exam, examined,
                       (kf_finding){KF_FINDING_OPTIONAL_CODE, false,
                                    .message = kf_compose(
                                        pool, "Some code in %s does not run on %s. It is probably optional.",
                                        kf_pool_list(pool, &sum->optional, 3), capability)});
    if (sum->jit_bytes >= NOTICEABLE_PTX) {
        kf_text size = {0};
        kf_text_add_size(&size, sum->jit_bytes);
        const char *limit = getenv("CUDA_CACHE_MAXSIZE");
        kf_add_finding(
            exam, examined,
            (kf_finding){
                KF_FINDING_SLOW_START, false,
                kf_compose(
                    pool,
                    "The driver must compile up to %s of its PTX for %s, so the first run starts slowly.",
                    kf_pool_take(pool, &size), capability),
                .cure = {"Later runs use the driver's cache, if it is large enough.",
                         limit ? NULL : "export CUDA_CACHE_MAXSIZE=4294967296"},
                .alternative = kf_offer_of_repair(pool, &sum->repair)});
    }
}

void kf_check_device_code(kf_examination *exam, kf_examined *examined) {
    const parts all = parts_of(exam, examined);
    const size_t count = exam->request->setups.count;
    totals *sums = kf_pool_allocate(exam->pool, (count + 1) * sizeof *sums);
    for (size_t i = 0; i < all.count && !examined->is_settled; i++) {
        const kf_file *file = file_of(exam, all.items[i].path);
        if (file && file->error && all.items[i].is_essential)
            report_unreadable(exam, examined, &all.items[i], file->error);
    }
    for (size_t s = 0; sums && s < count && !examined->is_settled; s++) {
        sums[s] = add_up(exam, examined, &all, s);
        if (sums[s].worst_fate.verdict >= KF_VERDICT_PARTIAL)
            report_failure(exam, examined, sums[s].worst, s, sums[s].worst_fate.result, &sums[s].repair);
    }
    for (size_t s = 0; sums && s < count && !examined->is_settled; s++)
        report_lesser(exam, examined, &sums[s], s);
}
