#include "gate/package_rules.h"

#include "base/pattern.h"
#include "gate/static_libraries.h"
#include "support/names.h"
#include "target/target.h"
#include "verdict/fit.h"
#include "verdict/result.h"

#include <stdlib.h>
#include <string.h>

/* Files of which a package loads one, chosen by the CUDA version of its PyTorch. */
#define ALTERNATIVES "libbitsandbytes_*"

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

static void excuse_other_vendor(kf_survey *survey, const kf_inputs *inputs, size_t setup, bool *served) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->results && file->results[setup]->reason != KF_REASON_OTHER_VENDOR &&
            file->results[setup]->verdict != KF_VERDICT_NONE)
            served[shipment_of(survey, inputs, file)] = true;
    }
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->results && file->results[setup]->reason == KF_REASON_OTHER_VENDOR &&
            served[shipment_of(survey, inputs, file)]) {
            file->results[setup]->verdict = KF_VERDICT_NONE;
            kf_result_keep_advice(file->results[setup], KF_ADVICE_CAUSE);
        }
    }
}

static bool is_alternative(const kf_file *file) {
    return file->results && kf_pattern_matches(ALTERNATIVES, kf_file_name(file->path));
}

static bool in_same_folder(const kf_file *a, const kf_file *b) {
    const size_t size = (size_t)(kf_file_name(a->path) - a->path);
    return size == (size_t)(kf_file_name(b->path) - b->path) && memcmp(a->path, b->path, size) == 0;
}

/* "cuda118, cuda121 and cuda124": the alternatives that run, or those that do not. */
static size_t add_alternatives(kf_text *text, const kf_file *files, size_t count, size_t setup,
                               bool running) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += kf_verdict_runs(files[i].results[setup]->verdict) == running &&
                 files[i].results[setup]->verdict != KF_VERDICT_NONE;
    for (size_t i = 0, listed = 0; i < count; i++) {
        if (kf_verdict_runs(files[i].results[setup]->verdict) != running ||
            files[i].results[setup]->verdict == KF_VERDICT_NONE)
            continue;
        const char *tag = kf_file_name(files[i].path) + sizeof ALTERNATIVES - 2;
        kf_text_add(text, "%s%.*s", kf_list_separator(listed++, total), (int)strcspn(tag, "."), tag);
    }
    return total;
}

static kf_status excuse_alternatives(const kf_file *files, size_t count, size_t setup, kf_error *error) {
    kf_text reason = {0};
    kf_text_add(&reason, "bitsandbytes loads one of its builds, by PyTorch's CUDA version; here ");
    const size_t running = add_alternatives(&reason, files, count, setup, true);
    kf_text_add(&reason, " would run, and ");
    add_alternatives(&reason, files, count, setup, false);
    kf_text_add(&reason, " would not");
    kf_status status = reason.failed ? KF_FAIL_MEMORY(error) : KF_OK;
    for (size_t i = 0; status == KF_OK && running && i < count; i++)
        if (files[i].results[setup]->verdict >= KF_VERDICT_UNKNOWN)
            status = kf_result_expect(files[i].results[setup], kf_text_string(&reason), error);
    kf_text_free(&reason);
    return status;
}

static kf_status weigh_alternatives(kf_survey *survey, size_t setup, kf_error *error) {
    const kf_file *files = survey->files.items;
    for (size_t first = 0, end; first < survey->files.count; first = end) {
        end = first + 1;
        if (!is_alternative(&files[first]))
            continue;
        while (end < survey->files.count && is_alternative(&files[end]) &&
               in_same_folder(&files[first], &files[end]))
            end++;
        KF_TRY(excuse_alternatives(&files[first], end - first, setup, error));
    }
    return KF_OK;
}

static kf_status note_alternatives(kf_survey *survey, kf_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        count += is_alternative(&survey->files.items[i]);
    if (count < 2 || survey->setups.count == 0)
        return KF_OK;
    kf_text note = {0};
    kf_text_add(&note,
                "bitsandbytes loads only one of its %zu builds, the one for PyTorch's CUDA version. To check "
                "just that one, "
                "add for instance --include '*_cuda128.*'.",
                count);
    return kf_survey_add_note(survey, &note, error);
}

kf_status kf_apply_package_rules(kf_survey *survey, const kf_inputs *inputs, bool strict, kf_error *error) {
    for (size_t setup = 0; setup < survey->setups.count; setup++) {
        bool *served = calloc(survey->packages.count + inputs->paths.count + 2, sizeof *served);
        if (!served)
            return KF_FAIL_MEMORY(error);
        excuse_other_vendor(survey, inputs, setup, served);
        free(served);
        if (strict)
            continue;
        KF_TRY(weigh_alternatives(survey, setup, error));
        KF_TRY(kf_weigh_static_libraries(survey, setup, error));
    }
    return note_alternatives(survey, error);
}
