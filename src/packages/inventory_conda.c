/* The part of an inventory that conda-meta gives, in conda, mamba and pixi environments. */
#include "packages/inventory.h"

#include "base/limits.h"
#include "support/json_file.h"

#include <string.h>

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

/* The Python distribution that the package installed, so that the two count as one package. */
static kf_package *distribution_in(const kf_inventory *inventory, const json_t *files) {
    for (size_t f = 0; f < json_array_size(files); f++) {
        const char *file = text_of(json_array_get(files, f));
        const char *end = strstr(file, "-info/");
        const char *label = end ? memrchr(file, '/', (size_t)(end - file)) : NULL;
        for (size_t i = 0; label && i < inventory->packages.count; i++) {
            kf_package *package = inventory->packages.items[i];
            if (package->metadata && !package->conda_name &&
                strncmp(kf_file_name(package->metadata), label + 1, (size_t)(end - label)) == 0)
                return package;
        }
    }
    return NULL;
}

static void add_package(kf_inventory *inventory, const char *prefix, const json_t *record) {
    kf_pool *pool = inventory->pool;
    const json_t *files = json_object_get(record, "files");
    const char *name = kf_compose(pool, "%s", text_of(json_object_get(record, "name")));
    const char *version = kf_compose(pool, "%s", text_of(json_object_get(record, "version")));
    kf_package *package = distribution_in(inventory, files);
    package = package ? package : kf_inventory_add_package(inventory, name, version);
    if (!package)
        return;
    package->conda_name = name;
    package->version = version;
    package->installer = "conda";
    package->lacks_record = false;
    /* conda's own list of requirements is the one that its solver met. */
    package->requirements.count = 0;
    const json_t *depends = json_object_get(record, "depends");
    for (size_t i = 0; i < json_array_size(depends); i++) {
        const char *line = text_of(json_array_get(depends, i));
        kf_inventory_add_requirement(inventory, package, kf_pool_copy(pool, line, strcspn(line, " <>=;")),
                                     NULL);
    }
    const bool has_python_files = package->assets.count > 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = text_of(json_array_get(files, i));
        if (kf_is_named_as_asset(file) && !strstr(file, "sysroot/") &&
            !(has_python_files && strstr(file, "/site-packages/")))
            kf_inventory_add_asset(inventory, package, kf_compose(pool, "%s/%s", prefix, file));
    }
}

/* The records of a large environment take seconds to parse, and few of them concern GPUs. */
static bool concerns_gpus(const char *path) {
    kf_pool scratch = {0};
    const char *text = kf_pool_read(&scratch, path, KF_MAX_TABLE_BYTES);
    const bool concerns = strstr(text, "\"cuda") || strstr(text, "\"__cuda") || strstr(text, "\"rocm") ||
                          strstr(text, "\"hip-") || strstr(text, "pytorch") || strstr(text, "\"jax") ||
                          strstr(text, "\"tensorflow") || strstr(text, "\"onnxruntime") ||
                          strstr(text, "\"llama");
    kf_pool_free(&scratch);
    return concerns;
}

void kf_inventory_add_conda(kf_inventory *inventory, const char *prefix) {
    kf_pool *pool = inventory->pool;
    const kf_words records = kf_pool_glob(pool, prefix, "conda-meta/*.json");
    for (size_t i = 0; i < records.count; i++) {
        if (!concerns_gpus(records.items[i]))
            continue;
        json_t *record;
        kf_error error;
        if (kf_json_read_file(records.items[i], &record, &error) == KF_OK)
            add_package(inventory, prefix, record);
        else
            KF_APPEND(
                pool, inventory->notes,
                kf_compose(pool, "Some metadata cannot be read: %s: %s.", records.items[i], error.message));
        json_decref(record);
    }
}
