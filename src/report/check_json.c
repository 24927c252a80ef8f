#include "report/check.h"

#include "advice/result.h"
#include "report/survey.h"

static json_t *number_or_null(int number, bool known) {
    return known ? json_integer(number) : json_null();
}

static json_t *loads_json(const kf_result *result) {
    json_t *loads = json_array();
    const kf_load *load;
    for (size_t i = 0; (load = kf_result_load(result, i)); i++)
        kf_json_append(loads, number_or_null(load->image, load->image >= 0));
    return loads;
}

static json_t *reasons_json(const kf_result *result) {
    json_t *reasons = json_array();
    for (uint64_t rest = result->reasons; rest; rest &= rest - 1)
        kf_json_append(reasons, json_string(kf_reason_name((kf_reason)__builtin_ctzll(rest))));
    return reasons;
}

/* The offer of `repair` depends on where the file lies, and a result must not. */
static json_t *advice_json(const kf_ruling *ruling) {
    json_t *sentences = json_array();
    const uint64_t offer = kf_full_result_of(ruling->result)->repair_offer;
    const char *text;
    for (size_t i = 0; (text = kf_ruling_advice_without(ruling, i, offer).text); i++)
        kf_json_append(sentences, kf_json_text(text));
    return sentences;
}

static json_t *missing_kernels_json(const kf_result *result) {
    json_t *names = json_array();
    const char *name;
    for (size_t i = 0; (name = kf_result_missing_kernel(result, i)); i++)
        kf_json_append(names, kf_json_text(name));
    return names;
}

static json_t *modules_json(const kf_result *result) {
    return json_pack("{sI sI sI sI sI}", "native", (json_int_t)result->native, "jit", (json_int_t)result->jit,
                     "missing", (json_int_t)result->missing, "other_gpus", (json_int_t)result->other_gpus,
                     "unknown", (json_int_t)result->unknown);
}

static json_t *result_json(const kf_check_report *report, const kf_file *file, size_t setup_index,
                           const json_t *hosts) {
    const kf_setup *setup = &report->survey->setups.items[setup_index];
    const kf_ruling *ruling = &file->rulings[setup_index];
    const kf_result *result = ruling->result;
    char capability[KF_TARGET_NAME_SIZE];
    json_t *entry = json_object();
    kf_json_set(entry, "path", kf_json_text(file->path));
    kf_json_set(entry, "package", kf_json_package(file));
    kf_json_set(entry, "gpu", json_string(kf_gpu_capability(&setup->gpu, capability)));
    kf_json_set(entry, "gpu_name", kf_json_text(setup->gpu.name[0] ? setup->gpu.name : NULL));
    kf_json_set(entry, "driver", kf_json_cuda(setup->driver.cuda));
    kf_json_set(entry, "driver_version",
                kf_json_text(setup->driver.version[0] ? setup->driver.version : NULL));
    kf_json_set(entry, "processor", kf_json_text(kf_host_processor_name(setup->processor)));
    kf_json_set(entry, "verdict", json_string(kf_verdict_name(ruling->verdict)));
    kf_json_set(entry, "reason", kf_json_text(kf_reason_name(result->reason)));
    kf_json_set(entry, "reasons", reasons_json(result));
    kf_json_set(entry, "cuda_error", number_or_null(result->cuda_error, result->cuda_error != 0));
    kf_json_set(entry, "expected_gap", kf_json_text(ruling->expected_gap));
    kf_json_set(entry, "optional", json_boolean(kf_ruling_is_optional(ruling)));
    kf_json_set(entry, "oldest_driver", kf_json_cuda(result->oldest_driver));
    kf_json_set(entry, "modules", modules_json(result));
    if (report->modules)
        kf_json_set(entry, "loads", loads_json(result));
    if (report->placement)
        kf_json_set(entry, "hosts", json_incref(json_array_get(hosts, setup_index)));
    kf_json_set(entry, "jit_bytes", json_integer((json_int_t)result->jit_bytes));
    kf_json_set(entry, "missing_kernels", missing_kernels_json(result));
    kf_json_add_trial(entry, result);
    kf_json_set(entry, "advice", advice_json(ruling));
    return entry;
}

static json_t *repair_commands_json(const kf_survey *survey) {
    json_t *commands = json_array();
    json_t *seen = json_object();
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        for (size_t s = 0; file->results && s < survey->setups.count; s++) {
            const char *command = kf_full_result_of(file->rulings[s].result)->repair_command;
            if (!command || file->rulings[s].expected_gap || json_object_get(seen, command))
                continue;
            json_object_set_new_nocheck(seen, command, json_null());
            kf_json_append(commands, kf_json_text(command));
        }
    }
    json_decref(seen);
    return commands;
}

json_t *kf_check_json(const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    json_t *results = json_array();
    json_t *hosts = json_array(); /* of each setup, shared by its results */
    for (size_t s = 0; report->placement && s < survey->setups.count; s++)
        kf_json_append(hosts, kf_json_words(&survey->setups.items[s].hosts));
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t s = 0; survey->files.items[i].results && s < survey->setups.count; s++)
            kf_json_append(results, result_json(report, &survey->files.items[i], s, hosts));
    json_decref(hosts);
    json_t *root = json_pack("{si ss so}", "schema", KF_JSON_SCHEMA, "verdict",
                             kf_verdict_name(report->decision->verdict), "results", results);
    kf_json_add_survey(root, survey);
    kf_json_set(root, "repair_commands", repair_commands_json(survey));
    if (report->placement)
        kf_json_set(root, "fleet", kf_fleet_json(report->placement));
    if (report->comparison)
        kf_json_set(root, "baseline", kf_comparison_json(report->comparison, survey));
    if (report->claims)
        kf_json_set(root, "claims", kf_claims_json(report->claims));
    if (report->decision->size.limit)
        kf_json_set(root, "size", kf_size_check_json(&report->decision->size));
    if (report->preamble)
        json_array_insert_new(json_object_get(root, "notes"), 0, kf_json_text(report->preamble));
    return root;
}
