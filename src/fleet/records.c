#include "fleet/formats.h"

#include "support/schema.h"

#include <string.h>

static kf_status read_text(const json_t *object, const char *key, const char **text, kf_error *error) {
    const json_t *value = json_object_get(object, key);
    *text = json_string_value(value);
    return *text || !value || json_is_null(value)
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_ARGUMENT, "\"%s\" must be text in quotes", key);
}

static kf_status gather_gpus(kf_gatherer *gatherer, const kf_origin *origin, const json_t *record) {
    kf_error *error = gatherer->error;
    const json_t *driver = json_object_get(record, "driver");
    const json_t *gpus = json_object_get(record, "gpus");
    if (!json_array_size(gpus))
        return kf_gather_unjudged(gatherer, origin, "no-device", "Its record lists no GPU.");
    KF_TRY(kf_require_few_gpus(json_array_size(gpus), error));
    kf_sighting seen = {
        .force_jit = json_is_true(json_object_get(driver, "force_jit")),
        .disable_jit = json_is_true(json_object_get(driver, "disable_jit")),
        .lacks_jit_compiler = json_is_true(json_object_get(driver, "lacks_jit_compiler")),
    };
    KF_TRY(read_text(driver, "version", &seen.driver, error));
    KF_TRY(read_text(driver, "cuda", &seen.cuda, error));
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        if (i && json_equal(gpu, json_array_get(gpus, i - 1)))
            continue;
        KF_TRY(read_text(gpu, "name", &seen.name, error));
        KF_TRY(read_text(gpu, "capability", &seen.capability, error));
        KF_TRY(kf_gather_gpu(gatherer, origin, &seen));
    }
    return KF_OK;
}

static kf_status gather_record(kf_gatherer *gatherer, kf_origin origin, const json_t *record) {
    KF_TRY(kf_require_known_schema(record, gatherer->error));
    const char *host;
    const char *state;
    KF_TRY(read_text(record, "host", &host, gatherer->error));
    KF_TRY(read_text(record, "state", &state, gatherer->error));
    if (!state && !json_is_array(json_object_get(record, "gpus")))
        return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT,
                       "this JSON is neither from kernfit devices nor from kubectl get nodes");
    /* The prefix wins, since it is the name that the scheduler knows. */
    if (!origin.host && host && *host)
        origin.host = host;
    origin.processor = kf_host_processor_parse(kf_json_member(record, "processor"));
    if (state && strcmp(state, "ok") != 0)
        return kf_gather_unjudged(gatherer, &origin, state, kf_json_member(record, "cause"));
    return gather_gpus(gatherer, &origin, record);
}

kf_status kf_gather_json(kf_gatherer *gatherer, kf_origin origin, const json_t *value) {
    const json_t *items = json_is_array(value) ? value : json_object_get(value, "items");
    if (!json_is_array(items))
        return json_object_get(value, "metadata") && !json_object_get(value, "schema")
                   ? kf_gather_node(gatherer, origin, value)
                   : gather_record(gatherer, origin, value);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const kf_status status = kf_gather_json(gatherer, origin, json_array_get(items, i));
        if (status != KF_OK) {
            kf_error_prefix(gatherer->error, "item %zu", i + 1);
            return status;
        }
    }
    return KF_OK;
}
