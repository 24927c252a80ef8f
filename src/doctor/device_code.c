/* What `check` finds in a package's files, and in the libraries that it loads. */
#include "doctor/checks.h"

#include "doctor/code_findings.h"
#include "gate/package_rules.h"
#include "gate/totals.h"
#include "scan/examine.h"

/* No more packages with failing code are reported for one that loads them. */
enum { MOST_OWNERS = 4 };

static kf_listing files_to_read(const kf_examination *exam) {
    const kf_loads *loads = exam->loads;
    kf_listing files = {.tree = loads->tree};
    bool *is_listed = kf_pool_allocate(exam->pool, exam->inventory.packages.count + 1);
    for (size_t u = 0; u < loads->uses.count; u++)
        for (size_t i = 0; i < loads->uses.items[u].count; i++) {
            const kf_part *part = &loads->uses.items[u].items[i];
            KF_APPEND(exam->pool, files.paths, part->path);
            /* A RECORD tells the rules across files which of them ship together. */
            const kf_package *owner = part->asset ? part->asset->owner : NULL;
            if (owner && owner->metadata && !owner->lacks_record && !is_listed[owner->index] &&
                owner->has_gpu_files)
                KF_APPEND(exam->pool, files.paths, kf_pool_join(exam->pool, owner->metadata, "RECORD"));
            if (owner)
                is_listed[owner->index] = true;
        }
    for (size_t i = 0; i < loads->drivers.count; i++)
        KF_APPEND(exam->pool, files.paths, loads->drivers.items[i]);
    return files;
}

kf_status kf_survey_packages(kf_examination *exam, kf_error *error) {
    exam->loads = kf_loads_of(exam->environment);
    const kf_inputs inputs = {.listed = files_to_read(exam)};
    const kf_questions questions = {.setups = exam->request->setups.items,
                                    .setup_count = exam->request->setups.count,
                                    .check = exam->request->check,
                                    .with_cuda_compat = exam->loads->drivers.count > 0};
    KF_TRY(kf_survey_run(&inputs, &questions, &exam->survey, error));
    kf_apply_rules_as_told(&exam->survey, &inputs, exam->loads);
    return KF_OK;
}

static kf_code_totals describe(kf_pool *pool, const kf_totals *sum, size_t setup) {
    kf_code_totals code = {sum->worst, .result = sum->worst ? sum->worst->file->rulings[setup].result : NULL};
    for (size_t i = 0; i < sum->optional.count; i++) {
        const kf_part *part = sum->optional.items[i];
        const bool is_on_demand = part->loading == KF_LOADING_ON_DEMAND && part->asset && part->link;
        kf_pool_add_once(pool, &code.optional,
                         is_on_demand ? part->asset->owner->title : kf_file_name(part->path));
    }
    for (size_t i = 0; i < sum->not_native.count; i++) {
        const kf_part *part = sum->not_native.items[i];
        const kf_ruling *ruling = &part->file->rulings[setup];
        kf_repair_offer_add(pool, &code.repair, part->path, ruling->result);
        code.jit_bytes += ruling->standing.verdict == KF_VERDICT_JIT ? ruling->result->jit_bytes : 0;
    }
    return code;
}

static void warn_of_compat(kf_examination *exam, kf_examined *examined, const kf_ruling *ruling) {
    kf_add_finding(exam, examined,
                   (kf_finding){KF_FINDING_DRIVER_TOO_OLD, false,
                                .message = kf_compose(exam->pool, "This %s", ruling->compat_condition)});
}

static const kf_parts *parts_of(const kf_examination *exam, const kf_examined *examined) {
    return &exam->loads->uses.items[examined - exam->packages.items];
}

static const kf_package *owner_of(const kf_part *part) {
    return part->asset ? kf_whole_of(part->asset->owner) : NULL;
}

void kf_check_own_code(kf_examination *exam, kf_examined *examined) {
    const kf_parts *parts = parts_of(exam, examined);
    for (size_t i = 0; i < parts->count; i++) {
        const kf_part *part = &parts->items[i];
        if (part->file && part->file->error && part->loading >= KF_LOADING_SHIPPED)
            kf_report_unreadable_code(exam, examined, part, part->file->error);
    }
    for (size_t s = 0; s < exam->request->setups.count && !examined->has_failing_code; s++) {
        const kf_totals sum = kf_add_up(exam->pool, parts, s);
        if (sum.verdict < KF_VERDICT_PARTIAL || owner_of(sum.worst) != examined->package)
            continue;
        const kf_code_totals code = describe(exam->pool, &sum, s);
        kf_report_failing_code(exam, examined, &code, s);
        examined->is_replaced = kf_kind_of_failure(code.result) != KF_FINDING_MACHINE;
        examined->has_failing_code = true;
    }
}

/* Whether a failure of this file would be an effect of what was found already. A library from outside only
 * stands in while the package's own are missing, and those of one build fail for the same reason as it does.
 */
static bool is_explained(const kf_examined *examined, const kf_part *part) {
    if (part->link && !part->link->is_inherited && kf_is_shadowing(examined, part->link))
        return false;
    return examined->has_failing_code || examined->inherits_fault ||
           (examined->lacks_libraries && !part->asset);
}

/* Gives the totals of all files. Two wheels may each lack the GPU, but one driver cures them all. */
static kf_totals report_each_owner(kf_examination *exam, kf_examined *examined, size_t setup) {
    const kf_parts *all = parts_of(exam, examined);
    const kf_totals whole = kf_add_up(exam->pool, all, setup);
    kf_packages reported = {0};
    while (whole.verdict >= KF_VERDICT_PARTIAL && reported.count < MOST_OWNERS) {
        kf_parts left = {0};
        for (size_t i = 0; i < all->count; i++)
            if (!is_explained(examined, &all->items[i]) &&
                !kf_packages_include(&reported, owner_of(&all->items[i])))
                KF_APPEND(exam->pool, left, all->items[i]);
        const kf_totals sum = kf_add_up(exam->pool, &left, setup);
        if (sum.verdict < KF_VERDICT_PARTIAL)
            break;
        const kf_code_totals code = describe(exam->pool, &sum, setup);
        kf_report_failing_code(exam, examined, &code, setup);
        KF_APPEND(exam->pool, reported, (kf_package *)owner_of(sum.worst));
        if (kf_kind_of_failure(code.result) != KF_FINDING_NO_CODE)
            break;
    }
    examined->has_failing_code |= reported.count > 0;
    return whole;
}

void kf_check_code_of_libraries(kf_examination *exam, kf_examined *examined) {
    const size_t count = exam->request->setups.count;
    kf_totals *sums = kf_pool_allocate(exam->pool, (count + 1) * sizeof *sums);
    for (size_t s = 0; s < count; s++)
        sums[s] = report_each_owner(exam, examined, s);
    for (size_t s = 0; s < count && examined->health < KF_HEALTH_CPU_ONLY; s++) {
        const kf_code_totals code = describe(exam->pool, &sums[s], s);
        if (sums[s].on_compat)
            warn_of_compat(exam, examined, &sums[s].on_compat->file->rulings[s]);
        kf_report_lesser_code(exam, examined, &code, s);
    }
}
