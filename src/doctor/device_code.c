/* What `check` finds in a package's files, and in the libraries that it loads. */
#include "doctor/checks.h"

#include "doctor/code_findings.h"
#include "gate/package_rules.h"
#include "loader/gpu_libraries.h"
#include "scan/examine.h"

#include <stdlib.h>
#include <string.h>

typedef kf_part part;
typedef KF_ARRAY(part) parts;

static parts parts_of(const kf_examination *exam, const kf_examined *examined) {
    parts all = {0};
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        const bool is_own = link->asset && kf_whole_of(link->asset->owner) == examined->package;
        if (link->path && *link->name && !link->is_inherited && (!is_own || kf_is_shadowing(examined, link)))
            KF_APPEND(exam->pool, all,
                      (part){link->asset ? link->asset->path : link->path, link->asset, link,
                             !link->is_optional, NULL});
    }
    const size_t linked = all.count;
    for (size_t p = 0; p < examined->used.count; p++) {
        kf_package *package = examined->used.items[p];
        const bool is_own = kf_whole_of(package) == examined->package;
        if (!is_own && (kf_is_vendor_package(package->name) || kf_examined_as(exam, kf_whole_of(package)) ||
                        !package->has_gpu_files))
            continue;
        for (size_t a = 0; a < package->assets.count; a++) {
            const kf_asset *asset = package->assets.items[a];
            if (asset->exists && !kf_facts_of(package)->is_compiler)
                KF_APPEND(exam->pool, all, (part){asset->path, asset, NULL, is_own, NULL});
        }
    }
    /* The package's own files come first, since replacing it replaces its libraries too. */
    parts ordered = {0};
    for (size_t i = 0; i < all.count; i++)
        KF_APPEND(exam->pool, ordered, all.items[(i + linked) % all.count]);
    return ordered;
}

kf_status kf_survey_packages(kf_examination *exam, kf_error *error) {
    kf_listing files = {.tree = exam->location->system.tree};
    bool *is_listed = kf_pool_allocate(exam->pool, exam->inventory.packages.count + 1);
    for (size_t p = 0; is_listed && p < exam->packages.count; p++) {
        const parts all = parts_of(exam, &exam->packages.items[p]);
        for (size_t i = 0; i < all.count; i++) {
            KF_APPEND(exam->pool, files.paths, all.items[i].path);
            /* A RECORD tells the rules across files which of them ship together. */
            const kf_package *owner = all.items[i].asset ? all.items[i].asset->owner : NULL;
            if (owner && owner->metadata && !owner->lacks_record && !is_listed[owner->index] &&
                owner->has_gpu_files)
                KF_APPEND(exam->pool, files.paths, kf_compose(exam->pool, "%s/RECORD", owner->metadata));
            if (owner)
                is_listed[owner->index] = true;
        }
    }
    const kf_inputs inputs = {.listed = files};
    const kf_questions questions = {.setups = exam->request->setups.items,
                                    .setup_count = exam->request->setups.count,
                                    .check = exam->request->check};
    KF_TRY(kf_survey_run(&inputs, &questions, &exam->survey, error));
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

/* What the files of one package add up to on one setup. */
typedef struct totals {
    kf_code_totals code;
    fate worst_fate;
} totals;

static bool is_worse(const kf_examination *exam, const part *at, fate now, const totals *sum) {
    if (!sum->code.worst || now.verdict < KF_VERDICT_PARTIAL || sum->worst_fate.verdict < KF_VERDICT_PARTIAL)
        return now.verdict > sum->worst_fate.verdict;
    /* Of one package's files that fail, the largest is the one that people know. */
    return at->asset && sum->code.worst->asset && at->asset->owner == sum->code.worst->asset->owner &&
           file_of(exam, at->path)->contents.info.module_count >
               file_of(exam, sum->code.worst->path)->contents.info.module_count;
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
            kf_pool_add_once(exam->pool, &sum.code.optional,
                             at->is_essential || !at->asset ? kf_file_name(at->path)
                                                            : at->asset->owner->title);
        } else if (at->is_essential && now.verdict > KF_VERDICT_NATIVE) {
            if (is_worse(exam, at, now, &sum)) {
                sum.code.worst = at;
                sum.worst_fate = now;
                sum.code.result = now.result;
            }
            kf_repair_offer_add(exam->pool, &sum.code.repair, at->path, now.result);
            sum.code.jit_bytes += now.verdict == KF_VERDICT_JIT ? now.result->jit_bytes : 0;
        }
    }
    return sum;
}

void kf_check_device_code(kf_examination *exam, kf_examined *examined) {
    const parts all = parts_of(exam, examined);
    const size_t count = exam->request->setups.count;
    totals *sums = kf_pool_allocate(exam->pool, (count + 1) * sizeof *sums);
    for (size_t i = 0; i < all.count && !examined->is_settled; i++) {
        const kf_file *file = all.items[i].file = file_of(exam, all.items[i].path);
        if (file && file->error && all.items[i].is_essential)
            kf_report_unreadable_code(exam, examined, &all.items[i], file->error);
    }
    for (size_t s = 0; sums && s < count && !examined->is_settled; s++) {
        sums[s] = add_up(exam, examined, &all, s);
        if (sums[s].worst_fate.verdict >= KF_VERDICT_PARTIAL)
            kf_report_failing_code(exam, examined, &sums[s].code, s);
    }
    for (size_t s = 0; sums && s < count && !examined->is_settled; s++)
        kf_report_lesser_code(exam, examined, &sums[s].code, s);
}
