#include "gate/package_rules.h"

#include "gate/alternative_builds.h"
#include "target/target.h"

#include <stdlib.h>

static bool has_vendor(const kf_file *file, kf_vendor vendor) {
    for (size_t i = 0; i < file->targets.count; i++)
        if (kf_target_vendor(file->targets.items[i].target) == vendor)
            return true;
    return false;
}

void kf_drop_setups_of_absent_vendors(kf_survey *survey) {
    bool found[] = {[KF_VENDOR_NVIDIA] = false, [KF_VENDOR_AMD] = false};
    for (size_t i = 0; i < survey->files.count; i++) {
        found[KF_VENDOR_NVIDIA] |= has_vendor(&survey->files.items[i], KF_VENDOR_NVIDIA);
        found[KF_VENDOR_AMD] |= has_vendor(&survey->files.items[i], KF_VENDOR_AMD);
    }
    found[KF_VENDOR_NVIDIA] |= !found[KF_VENDOR_AMD];
    size_t kept = 0;
    for (size_t s = 0; s < survey->setups.count; s++) {
        const bool keep = found[kf_target_vendor(survey->setups.items[s].gpu.target)];
        for (size_t i = 0; i < survey->files.count; i++) {
            kf_result **results = survey->files.items[i].results;
            kf_library_part *parts = survey->files.items[i].library_parts;
            if (parts && keep)
                parts[kept] = parts[s];
            if (results && keep)
                results[kept] = results[s];
            else if (results)
                kf_result_free(results[s]);
        }
        if (keep)
            survey->setups.items[kept++] = survey->setups.items[s];
    }
    survey->setups.count = kept;
}

/* Files ship together when one package owns them; or else when they came in one input, or were each
 * named on their own. */
static size_t shipment_of(const kf_survey *survey, const kf_inputs *inputs, const kf_file *file) {
    if (file->package)
        return file->package->index;
    const bool named =
        file->input < inputs->paths.count && strcmp(file->path, inputs->paths.items[file->input]) == 0;
    return survey->packages.count + (named || inputs->targets ? 0 : 1 + file->input);
}

/* What the files that ship together show on one GPU. */
typedef struct shipment {
    bool has_code_for_vendor;
} shipment;

typedef struct neighbours {
    const shipment *shipment;
    const char *other_build_runs; /* the excuse, or NULL */
} neighbours;

static kf_standing standing_of(const kf_file *file, size_t setup) {
    return file->library_parts ? file->library_parts[setup].library
                               : kf_full_result_of(file->results[setup])->standing;
}

static void add_to_shipment(shipment *whole, const kf_file *file, size_t setup) {
    const kf_result *result = file->results[setup];
    whole->has_code_for_vendor |=
        result->verdict != KF_VERDICT_NONE && result->reason != KF_REASON_OTHER_VENDOR;
}

/* Why the file that ships does not count, although it does not run; or NULL. */
static const char *excuse_of(kf_standing standing, neighbours around) {
    return standing.verdict >= KF_VERDICT_UNKNOWN ? around.other_build_runs : NULL;
}

static kf_status rule(kf_survey *survey, const kf_file *file, size_t setup, neighbours around,
                      kf_error *error) {
    const kf_result *result = file->results[setup];
    kf_ruling *ruling = &file->rulings[setup];
    if (result->reason == KF_REASON_OTHER_VENDOR && around.shipment->has_code_for_vendor) {
        *ruling = (kf_ruling){.result = result, .verdict = KF_VERDICT_NONE};
        return KF_OK;
    }
    *ruling = (kf_ruling){result, result->verdict, result->expected_gap, NULL, standing_of(file, setup)};
    const char *excuse = excuse_of(ruling->standing, around);
    if (excuse)
        ruling->standing = (kf_standing){0};
    else if (file->library_parts)
        excuse = file->library_parts[setup].excuse;
    if (!excuse || result->expected_gap || result->verdict <= KF_VERDICT_NATIVE)
        return KF_OK;
    ruling->expected_gap = excuse;
    kf_text note = {0};
    kf_text_add_expected_gap(&note, excuse);
    const kf_status status = kf_survey_keep_text(survey, &note, &ruling->note, error);
    kf_text_free(&note);
    return status;
}

static kf_status rule_on_setup(kf_survey *survey, const kf_inputs *inputs, size_t setup, bool strict,
                               shipment *shipments, kf_error *error) {
    const kf_file *files = survey->files.items;
    for (size_t i = 0; i < survey->files.count; i++)
        if (files[i].results)
            add_to_shipment(&shipments[shipment_of(survey, inputs, &files[i])], &files[i], setup);
    kf_alternative_builds builds = {files, files, NULL};
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!files[i].results)
            continue;
        if (!strict && &files[i] >= builds.end)
            KF_TRY(kf_find_alternative_builds(survey, &files[i], setup, &builds, error));
        const neighbours around = {&shipments[shipment_of(survey, inputs, &files[i])], builds.excuse};
        KF_TRY(rule(survey, &files[i], setup, around, error));
    }
    return KF_OK;
}

kf_status kf_apply_package_rules(kf_survey *survey, const kf_inputs *inputs, bool strict, kf_error *error) {
    for (size_t i = 0; i < survey->files.count; i++) {
        kf_file *file = &survey->files.items[i];
        if (file->results && !(file->rulings = calloc(survey->setups.count + 1, sizeof *file->rulings)))
            return KF_FAIL_MEMORY(error);
    }
    for (size_t setup = 0; setup < survey->setups.count; setup++) {
        shipment *shipments = calloc(survey->packages.count + inputs->paths.count + 2, sizeof *shipments);
        const kf_status status = shipments ? rule_on_setup(survey, inputs, setup, strict, shipments, error)
                                           : KF_FAIL_MEMORY(error);
        free(shipments);
        KF_TRY(status);
    }
    return kf_note_alternative_builds(survey, error);
}
