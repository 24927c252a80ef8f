/* The part of an inventory that conda-meta gives, in conda, mamba and pixi environments. */
#include "environment/inventory.h"

#include "base/limits.h"
#include "support/json_file.h"

#include <string.h>

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

/* The Python distribution that the package installed, so that the two count as one project. */
static kf_project *distribution_in(const kf_inventory *inventory, const json_t *files) {
    for (size_t f = 0; f < json_array_size(files); f++) {
        const char *file = text_of(json_array_get(files, f));
        const char *end = strstr(file, "-info/");
        const char *label = end ? memrchr(file, '/', (size_t)(end - file)) : NULL;
        for (size_t i = 0; label && i < inventory->projects.count; i++) {
            kf_project *project = inventory->projects.items[i];
            if (project->metadata && !project->conda_name &&
                strncmp(kf_file_name(project->metadata), label + 1, (size_t)(end - label)) == 0)
                return project;
        }
    }
    return NULL;
}

static void add_package(kf_inventory *inventory, const char *prefix, const json_t *record) {
    kf_pool *pool = inventory->pool;
    const json_t *files = json_object_get(record, "files");
    const char *name = kf_print(pool, "%s", text_of(json_object_get(record, "name")));
    const char *version = kf_print(pool, "%s", text_of(json_object_get(record, "version")));
    kf_project *project = distribution_in(inventory, files);
    project = project ? project : kf_inventory_add_project(inventory, name, version);
    if (!project)
        return;
    project->conda_name = name;
    project->version = version;
    project->installer = "conda";
    project->lacks_record = false;
    /* conda's own list of requirements is the one that its solver met. */
    project->requirements.count = 0;
    const json_t *depends = json_object_get(record, "depends");
    for (size_t i = 0; i < json_array_size(depends); i++) {
        const char *line = text_of(json_array_get(depends, i));
        kf_inventory_add_requirement(inventory, project, kf_pool_copy(pool, line, strcspn(line, " <>=;")),
                                     NULL);
    }
    const bool has_python_files = project->assets.count > 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = text_of(json_array_get(files, i));
        if (kf_is_named_as_asset(file) && !strstr(file, "sysroot/") &&
            !(has_python_files && strstr(file, "/site-packages/")))
            kf_inventory_add_asset(inventory, project, kf_print(pool, "%s/%s", prefix, file));
    }
}

/* The records of a large environment take seconds to parse, and few of them concern GPUs. */
static bool concerns_gpus(kf_pool *pool, const char *path) {
    kf_pool scratch = {0};
    const char *text = kf_pool_read(&scratch, path, KF_MAX_TABLE_BYTES);
    const bool concerns = strstr(text, "\"cuda") || strstr(text, "\"__cuda") || strstr(text, "\"rocm") ||
                          strstr(text, "\"hip-") || strstr(text, "pytorch") || strstr(text, "\"jax") ||
                          strstr(text, "\"tensorflow") || strstr(text, "\"onnxruntime") ||
                          strstr(text, "\"llama");
    pool->failed |= scratch.failed;
    kf_pool_free(&scratch);
    return concerns;
}

void kf_inventory_add_conda(kf_inventory *inventory, const char *prefix) {
    kf_pool *pool = inventory->pool;
    const kf_words records = kf_pool_glob(pool, prefix, "conda-meta/*.json");
    for (size_t i = 0; i < records.count; i++) {
        if (!concerns_gpus(pool, records.items[i]))
            continue;
        json_t *record;
        kf_error error;
        if (kf_pool_check(pool, kf_json_read_file(records.items[i], &record, &error)))
            add_package(inventory, prefix, record);
        else
            KF_APPEND(
                pool, inventory->notes,
                kf_print(pool, "Some metadata cannot be read: %s: %s.", records.items[i], error.message));
        json_decref(record);
    }
}
