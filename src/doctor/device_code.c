/* What `check` finds in a package's files, and in the libraries that it loads. */
#include "doctor/checks.h"

#include "doctor/code_findings.h"
#include "gate/package_rules.h"
#include "gate/totals.h"
#include "scan/examine.h"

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
        const bool is_on_demand = part->loading == KF_LOADING_ON_DEMAND && part->asset;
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

void kf_check_device_code(kf_examination *exam, kf_examined *examined) {
    const kf_parts *parts = &exam->loads->uses.items[examined - exam->packages.items];
    const size_t count = exam->request->setups.count;
    kf_code_totals *codes = kf_pool_allocate(exam->pool, (count + 1) * sizeof *codes);
    for (size_t i = 0; i < parts->count && !examined->is_settled; i++) {
        const kf_part *part = &parts->items[i];
        if (part->file && part->file->error && part->loading >= KF_LOADING_SHIPPED)
            kf_report_unreadable_code(exam, examined, part, part->file->error);
    }
    for (size_t s = 0; s < count && !examined->is_settled; s++) {
        const kf_totals sum = kf_add_up(exam->pool, parts, s);
        codes[s] = describe(exam->pool, &sum, s);
        if (sum.verdict >= KF_VERDICT_PARTIAL)
            kf_report_failing_code(exam, examined, &codes[s], s);
        else if (sum.on_compat)
            warn_of_compat(exam, examined, &sum.on_compat->file->rulings[s]);
    }
    for (size_t s = 0; s < count && !examined->is_settled; s++)
        kf_report_lesser_code(exam, examined, &codes[s], s);
}
