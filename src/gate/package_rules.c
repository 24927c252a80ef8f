#include "gate/package_rules.h"

#include "formats/identify.h"
#include "gate/alternative_builds.h"
#include "gate/forward_compatibility.h"
#include "gate/indirect_code.h"
#include "target/target.h"
#include "verdict/fit.h"

#include <stdlib.h>

void kf_drop_setups_of_absent_vendors(kf_survey *survey) {
    bool found[] = {[KF_VENDOR_NVIDIA] = false, [KF_VENDOR_AMD] = false};
    for (size_t i = 0; i < survey->files.count; i++) {
        found[KF_VENDOR_NVIDIA] |= kf_file_has_vendor(&survey->files.items[i], KF_VENDOR_NVIDIA);
        found[KF_VENDOR_AMD] |= kf_file_has_vendor(&survey->files.items[i], KF_VENDOR_AMD);
    }
    found[KF_VENDOR_NVIDIA] |= !found[KF_VENDOR_AMD];
    size_t kept = 0;
    for (size_t s = 0; s < survey->setups.count; s++) {
        kf_setup *setup = &survey->setups.items[s];
        const bool is_found = found[kf_target_vendor(setup->gpu.target)];
        /* In a fleet, a machine with no GPU of the right vendor must still fail. */
        setup->hosts = is_found ? setup->hosts : setup->one_vendor_hosts;
        const bool keep = is_found || setup->hosts.count || setup->is_hidden;
        for (size_t i = 0; i < survey->files.count; i++) {
            kf_result **results = survey->files.items[i].results;
            kf_library_parts *parts = survey->files.items[i].library_parts;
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

/* Files that were each named on their own are one group, but were not shipped together. */
static bool is_named(const kf_inputs *inputs, const kf_file *file) {
    const char *named = file->input < inputs->paths.count ? inputs->paths.items[file->input] : NULL;
    const size_t size = kf_shipped_path_size(file);
    return inputs->targets || (named && strlen(named) == size && memcmp(file->path, named, size) == 0);
}

/* Files ship together when one package owns them, or else when they came in one folder or archive. */
static size_t shipment_of(const kf_survey *survey, const kf_inputs *inputs, const kf_file *file) {
    if (file->package)
        return file->package->index;
    return survey->packages.count + (is_named(inputs, file) ? 0 : 1 + file->input);
}

/* What the files that ship together show on one GPU. */
typedef struct shipment {
    bool has_code_for_vendor, has_host_code_for_processor;
    bool some_runs;
    size_t native_modules;  /* of the files that were built for this GPU */
    size_t newer_modules;   /* that are missing because they are for newer GPUs */
    kf_verdicts loose_fits; /* the verdicts of the loose code files that have something for this GPU */
} shipment;

typedef struct neighbours {
    shipment shipment;
    const char *other_build_runs; /* the excuse, or NULL */
    const char *is_not_loaded;    /* likewise */
} neighbours;

bool kf_is_loose_code(const kf_file *file) {
    return !kf_is_host_format(file->contents.info.format) && !kf_is_named_as_host_binary(file->path);
}

/* A file's ruling before its neighbours are considered. */
typedef struct draft {
    kf_ruling ruling;
    const char *library_excuse;
} draft;

static kf_status draft_ruling(kf_survey *survey, const kf_file *file, size_t setup, draft *made,
                              kf_error *error) {
    const kf_result *result;
    const kf_library_part *part;
    kf_advice note;
    KF_TRY(kf_apply_forward_compatibility(survey, file, setup, &result, &part, &note, error));
    *made = (draft){{result, result->verdict, result->expected_gap, note,
                     part ? part->library : kf_full_result_of(result)->standing},
                    part ? part->excuse : NULL};
    return KF_OK;
}

static void add_to_shipment(shipment *whole, const kf_file *file, const kf_ruling *own, bool is_shipped) {
    const kf_result *result = own->result;
    if (result->verdict == KF_VERDICT_NONE || result->reason == KF_REASON_OTHER_VENDOR)
        return;
    whole->has_code_for_vendor = true;
    if (!is_shipped || kf_is_only_lto(file))
        return;
    whole->has_host_code_for_processor |=
        file->contents.processor && result->reason != KF_REASON_WRONG_PROCESSOR;
    const kf_standing standing = own->standing;
    whole->some_runs |= kf_verdict_runs(standing.verdict);
    whole->native_modules += standing.is_built_for_gpu ? result->native : 0;
    whole->newer_modules += standing.lack == KF_LACK_NEWER && !kf_is_loose_code(file) ? result->missing : 0;
    if (kf_is_loose_code(file) && !result->expected_gap && !(result->reasons & KF_BIT(KF_REASON_NO_IMAGE)))
        whole->loose_fits |= 1U << result->verdict;
}

/* A small helper with code for this GPU does not make a package's main library optional. */
static bool was_built_for_gpu(shipment whole) {
    enum { NEWER_FOR_EACH_NATIVE = 10 };
    return whole.native_modules && whole.native_modules * NEWER_FOR_EACH_NATIVE >= whole.newer_modules;
}

static bool has_alternative(kf_standing standing, kf_verdicts fits) {
    const kf_verdicts native = 1U << KF_VERDICT_NATIVE;
    switch (standing.verdict) {
    case KF_VERDICT_JIT: return fits & native;
    case KF_VERDICT_UNKNOWN: return fits & (native | 1U << KF_VERDICT_JIT);
    default: return false;
    }
}

/* Why the file that ships does not count; or NULL. */
static const char *excuse_of(const kf_file *file, const kf_result *result, kf_standing standing,
                             neighbours around) {
    if (standing.verdict >= KF_VERDICT_UNKNOWN && around.other_build_runs)
        return around.other_build_runs;
    if (result->reason == KF_REASON_WRONG_PROCESSOR && around.shipment.has_host_code_for_processor)
        return "it is for another processor, and ships with files for this one";
    const kf_verdicts fits = around.shipment.loose_fits;
    const bool nothing_fits =
        standing.verdict == KF_VERDICT_FAILS && result->reasons & KF_BIT(KF_REASON_NO_IMAGE);
    if (kf_is_loose_code(file) && (nothing_fits ? fits != 0 : has_alternative(standing, fits)))
        return "it ships with other code files that suit this GPU, and a program loads only those";
    if (standing.verdict == KF_VERDICT_FAILS && standing.lack == KF_LACK_NEWER_GUARDED &&
        around.shipment.some_runs)
        return "it has only a or f targets of newer GPUs, it asks which GPU it has, and other files of its "
               "package run";
    if (standing.verdict == KF_VERDICT_JIT && kf_is_only_text_ptx(file) &&
        kf_is_trivial_jit(result->jit_bytes) && around.shipment.native_modules)
        return "it only keeps a little PTX as text, and ships with machine code for this GPU";
    return NULL;
}

/* A folder that holds nothing but an unlinked library is a question about that library. */
static const char *why_not_loaded(const kf_survey *survey, const kf_file *file, size_t setup, bool is_shipped,
                                  shipment around) {
    if (kf_runs_from_kpack(survey, file, setup))
        return "its code is in a kpack file that runs";
    const bool is_input =
        kf_is_only_lto(file) || (kf_awaits_link(file, setup) && (file->package || around.some_runs));
    return is_shipped && is_input ? "it is an input for the linker, and is not loaded as it is" : NULL;
}

static kf_status set_expected(kf_survey *survey, kf_ruling *ruling, const char *excuse, kf_error *error) {
    if (ruling->expected_gap || ruling->verdict <= KF_VERDICT_NATIVE)
        return KF_OK;
    ruling->expected_gap = excuse;
    kf_text note = {0};
    kf_text_add_expected_gap(&note, excuse);
    ruling->note.kind = KF_ADVICE_NOTE;
    const kf_status status = kf_survey_keep_text(survey, &note, &ruling->note.text, error);
    kf_text_free(&note);
    return status;
}

static kf_status rule(kf_survey *survey, const kf_file *file, size_t setup, neighbours around, bool strict,
                      kf_error *error) {
    draft own;
    KF_TRY(draft_ruling(survey, file, setup, &own, error));
    const kf_result *result = own.ruling.result;
    kf_ruling *ruling = &file->rulings[setup];
    if (result->reason == KF_REASON_OTHER_VENDOR && around.shipment.has_code_for_vendor) {
        *ruling = (kf_ruling){.result = result, .verdict = KF_VERDICT_NONE};
        return KF_OK;
    }
    *ruling = own.ruling;
    kf_standing *standing = &ruling->standing;
    standing->optional = standing->lack == KF_LACK_UNCHOSEN ||
                         (standing->lack >= KF_LACK_NEWER &&
                          (was_built_for_gpu(around.shipment) || standing->is_built_for_gpu));
    const char *excuse = strict ? NULL : excuse_of(file, result, *standing, around);
    excuse = around.is_not_loaded ? around.is_not_loaded : excuse;
    if (excuse)
        *standing = (kf_standing){0};
    if (excuse || own.library_excuse)
        return set_expected(survey, ruling, excuse ? excuse : own.library_excuse, error);
    if (kf_ruling_is_optional(ruling) && !ruling->note.text)
        ruling->note = (kf_advice){
            KF_ADVICE_NOTE,
            standing->lack == KF_LACK_UNCHOSEN
                ? "No GPU could load all of it, but nothing shows that it asks which GPU it has. If it does "
                  "choose among its modules, the missing code is optional, and --allow optional accepts it."
                : "The missing code is only for newer GPUs, and the rest was built for this one, so it is "
                  "probably optional. --allow optional accepts it."};
    return KF_OK;
}

static kf_status rule_on_setup(kf_survey *survey, const kf_inputs *inputs, size_t setup, bool strict,
                               shipment *shipments, kf_error *error) {
    const kf_file *files = survey->files.items;
    for (size_t i = 0; i < survey->files.count; i++) {
        draft own;
        if (!files[i].results)
            continue;
        KF_TRY(draft_ruling(survey, &files[i], setup, &own, error));
        add_to_shipment(&shipments[shipment_of(survey, inputs, &files[i])], &files[i], &own.ruling,
                        files[i].package || !is_named(inputs, &files[i]));
    }
    kf_alternative_builds builds = {files, files, NULL};
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!files[i].results)
            continue;
        if (!strict && &files[i] >= builds.end)
            KF_TRY(kf_find_alternative_builds(survey, &files[i], setup, &builds, error));
        const shipment own = shipments[shipment_of(survey, inputs, &files[i])];
        const neighbours around = {
            own, builds.excuse, why_not_loaded(survey, &files[i], setup, !is_named(inputs, &files[i]), own)};
        KF_TRY(rule(survey, &files[i], setup, around, strict, error));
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
