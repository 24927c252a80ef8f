/* The part of an inventory that conda-meta gives, in conda, mamba and pixi environments. */
#include "packages/inventory.h"

#include "base/limits.h"
#include "packages/requirement.h"

#include <string.h>

/* The records of a large environment take seconds to parse whole. So only the value of a key is, which must
 * be one that no inner object has. NULL when there is none, or it is damaged. */
static json_t *list_in(const char *record, const char *quoted_key) {
    for (const char *at = record; (at = strstr(at, quoted_key));) {
        at += strlen(quoted_key);
        at += strspn(at, " \t\r\n");
        if (*at == ':')
            return json_loads(at + 1, JSON_DISABLE_EOF_CHECK, NULL);
    }
    return NULL;
}

static const char *text_at(const json_t *list, size_t index) {
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}

/* The Python distribution that the package installed, so that the two count as one. */
static kf_package *distribution_in(const kf_inventory *inventory, const json_t *files) {
    for (size_t f = 0; f < json_array_size(files); f++) {
        const char *label = strstr(text_at(files, f), "site-packages/");
        label = label ? label + strlen("site-packages/") : NULL;
        kf_package *package =
            label ? kf_map_get_bytes(&inventory->by_metadata, label, strcspn(label, "/")) : NULL;
        if (package && !package->conda_name)
            return package;
    }
    return NULL;
}

/* A record is named NAME-VERSION-BUILD.json, and only the name may hold dashes. */
static kf_package *add_package(kf_inventory *inventory, const char *path, const json_t *files) {
    kf_pool *pool = inventory->pool;
    char *name = (char *)kf_compose(pool, "%s", kf_file_name(path));
    const char *version = "";
    for (int i = 0; i < 2 && strchr(name, '-'); i++) {
        version = strrchr(name, '-') + 1;
        *strrchr(name, '-') = '\0';
    }
    kf_package *package = distribution_in(inventory, files);
    package = package ? package : kf_inventory_add_package(inventory, name, version);
    package->conda_name = name;
    package->conda_record = path;
    package->version = version;
    package->installer = "conda";
    package->lacks_record = !json_is_array(files);
    char normalised[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(name, normalised);
    *kf_map_at(pool, &inventory->by_conda_name, kf_compose(pool, "%s", normalised)) = package;
    return package;
}

/* Any other program would only stand in the way of its package's libraries. */
static bool is_gpu_program(const kf_inventory *inventory, const kf_package *package, const char *prefix,
                           const char *listed) {
    if (!kf_list_matches("bin/* bin.*/* Library/bin/*.exe", listed) || kf_is_vendor_package(package->name))
        return false;
    const kf_host_file *file =
        kf_loader_read(inventory->loader, kf_pool_join(inventory->pool, prefix, listed));
    return file->is_program && (file->vendor || kf_is_built_for_cuda_by_conda(package->conda_name));
}

static void add_record(kf_inventory *inventory, const char *prefix, const char *path, const char *record) {
    kf_pool *pool = inventory->pool;
    json_t *files = list_in(record, "\"files\"");
    if (!json_is_array(files))
        kf_inventory_note_unread(inventory, path, "it has no list of files");
    kf_package *package = add_package(inventory, path, files);
    /* conda's own list of requirements is the one that its solver met. Names with __ are the machine's. */
    package->requirements.count = 0;
    json_t *depends = list_in(record, "\"depends\"");
    for (size_t i = 0; i < json_array_size(depends); i++) {
        const char *line = text_at(depends, i);
        kf_inventory_add_requirement(inventory, package, kf_pool_copy(pool, line, strcspn(line, " <>=;")),
                                     NULL);
    }
    const bool has_python_files = package->assets.count > 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = text_at(files, i);
        if (kf_is_named_as_asset(file)
                ? !strstr(file, "sysroot/") && !(has_python_files && strstr(file, "/site-packages/"))
                : is_gpu_program(inventory, package, prefix, file))
            kf_inventory_add_asset(inventory, package, kf_pool_join(pool, prefix, file))->is_listed = true;
    }
    package->is_vendor = strstr(record, "\"LicenseRef-NVIDIA") && kf_is_vendor_package(package->name);
    json_decref(depends);
    json_decref(files);
}

void kf_inventory_add_conda(kf_inventory *inventory, const char *prefix) {
    const kf_tree *tree = kf_inventory_tree(inventory);
    const char *folder = kf_pool_join(inventory->pool, prefix, "conda-meta");
    kf_words names;
    const kf_node listing = kf_node_of_problem(kf_tree_list(inventory->pool, tree, folder, &names));
    if (listing.problem && listing.kind == KF_NODE_UNREADABLE)
        kf_inventory_note_unread(inventory, folder, strerror(listing.problem));
    for (size_t i = 0; i < names.count; i++) {
        if (!kf_list_matches("*.json", names.items[i]))
            continue;
        const char *path = kf_pool_join(inventory->pool, folder, names.items[i]);
        kf_pool scratch = {0};
        kf_error error;
        const char *record = kf_tree_read(&scratch, tree, path, KF_MAX_TABLE_BYTES, &error);
        if (record)
            add_record(inventory, prefix, path, record);
        else
            kf_inventory_note_unread(inventory, path, error.message);
        kf_pool_free(&scratch);
    }
}

kf_words kf_files_of_conda(kf_pool *pool, const kf_tree *tree, const kf_package *package) {
    kf_pool scratch = {0};
    const char *prefix = kf_pool_folder(&scratch, kf_pool_folder(&scratch, package->conda_record));
    json_t *files =
        list_in(kf_tree_peek(&scratch, tree, package->conda_record, KF_MAX_TABLE_BYTES), "\"files\"");
    kf_words paths = {0};
    for (size_t i = 0; i < json_array_size(files); i++)
        if (*text_at(files, i))
            KF_APPEND(pool, paths, kf_pool_join(pool, prefix, text_at(files, i)));
    json_decref(files);
    kf_pool_free(&scratch);
    return paths;
}
