/* The part of an inventory that .dist-info and .egg-info folders give. */
#include "packages/inventory.h"

#include "base/limits.h"
#include "packages/distribution.h"
#include "packages/packages.h"
#include "packages/version.h"

#include <stdlib.h>
#include <string.h>

/* "nvidia-cublas" and "13.1" from nvidia_cublas-13.1.dist-info, which is sturdier than the headers inside. */
static kf_package *add_named(kf_inventory *inventory, const kf_distribution *distribution) {
    kf_pool *pool = inventory->pool;
    const char *label = kf_file_name(distribution->metadata);
    const char *end = strrchr(label, '.');
    const char *dash = memchr(label, '-', (size_t)(end - label));
    const char *version =
        dash ? kf_pool_copy(pool, dash + 1, KF_MIN(strcspn(dash + 1, "-"), (size_t)(end - dash - 1))) : "";
    char title[KF_PYTHON_NAME_SIZE];
    memcpy(title, distribution->name, sizeof title);
    /* A dash at the start would make the name an option in a command. */
    for (char *each = title + (*title == '_'); (each = strchr(each, '_'));)
        *each = '-';
    return kf_inventory_add_package(inventory, kf_compose(pool, "%s", title), version);
}

/* A line of RECORD is "path,digest,size". */
static void add_recorded(kf_inventory *inventory, kf_package *package, const char *line) {
    kf_pool *pool = inventory->pool;
    kf_text listed = {0};
    kf_text_add_listed_path(&listed, line);
    const char *name = kf_pool_take(pool, &listed);
    const char *path = kf_is_absolute(name) ? name : kf_compose(pool, "%s/%s", package->site, name);
    kf_asset *asset = kf_is_named_as_asset(path) ? kf_inventory_add_asset(inventory, package, path) : NULL;
    const char *size = strrchr(line, ',');
    const char *digest = size ? memrchr(line, ',', (size_t)(size - line)) : NULL;
    if (asset && digest) {
        asset->listed_size = strtoull(size + 1, NULL, 10);
        asset->digest = kf_pool_copy(pool, digest + 1, (size_t)(size - digest - 1));
    }
}

/* False when it lists nothing. Most lines name sources, so a line is parsed only if it may name a binary. */
static bool read_record(kf_inventory *inventory, kf_package *package) {
    static const char *const hints[] = {".so", ".cubin", ".fatbin", ".hsaco", ".ptx", ".co", ".dll", ".pyd"};
    kf_pool scratch = {0};
    char *text = (char *)kf_pool_read(&scratch, kf_compose(&scratch, "%s/RECORD", package->metadata),
                                      KF_MAX_TABLE_BYTES);
    bool lists_files = false;
    for (char *position = NULL, *line; (line = strtok_r(text, "\r\n", &position)); text = NULL) {
        lists_files = lists_files || kf_list_matches("*.*,, *.*,*=*,*", line);
        size_t hint = 0;
        while (hint < KF_COUNT(hints) && !strstr(line, hints[hint]))
            hint++;
        if (hint < KF_COUNT(hints))
            add_recorded(inventory, package, line);
    }
    kf_pool_free(&scratch);
    return lists_files;
}

static void note_failure(kf_inventory *inventory, kf_status status, const kf_error *error) {
    if (status != KF_OK)
        kf_pool_add_once(inventory->pool, &inventory->notes,
                         kf_compose(inventory->pool, "Some metadata cannot be read: %s.", error->message));
}

static void add_files(kf_inventory *inventory, kf_package *package, const kf_distribution *distribution) {
    const bool is_listed = read_record(inventory, package);
    kf_words paths = {0};
    kf_error error;
    note_failure(inventory, kf_distribution_list_unrecorded(distribution, is_listed, &paths, &error), &error);
    for (size_t i = 0; i < paths.count; i++)
        kf_inventory_add_files(inventory, package, paths.items[i]);
    kf_words_free_owned(&paths);
    package->lacks_record = !is_listed;
    /* Other installers remove RECORD on purpose. */
    if (!is_listed && package->assets.count && kf_list_matches("pip uv", package->installer))
        KF_APPEND(inventory->pool, inventory->notes,
                  kf_compose(inventory->pool,
                             "%s/RECORD is missing or damaged, so the package's own folder was read.",
                             package->metadata));
}

static void add_distribution(kf_inventory *inventory, const kf_distribution *distribution,
                             const kf_python *python) {
    kf_pool *pool = inventory->pool;
    kf_package *earlier = kf_package_named(inventory, distribution->name);
    if (earlier && strcmp(earlier->site, distribution->site) != 0)
        return; /* Python imports the one that comes first on its path. */
    kf_package *package = add_named(inventory, distribution);
    if (!package)
        return;
    if (earlier)
        (kf_version_compare(earlier->version, package->version) < 0 ? earlier : package)->is_duplicate = true;
    package->site = distribution->site;
    package->metadata = kf_compose(pool, "%s", distribution->metadata);
    const char *installer =
        kf_pool_read(pool, kf_compose(pool, "%s/INSTALLER", package->metadata), KF_LISTED_WORD_SIZE);
    package->installer = kf_pool_copy(pool, installer, strcspn(installer, " \r\n"));
    add_files(inventory, package, distribution);
    kf_words lines = {0};
    kf_error error;
    note_failure(inventory, kf_distribution_requirements(distribution, &lines, &error), &error);
    for (size_t i = 0; i < lines.count; i++)
        kf_inventory_add_requirement(inventory, package, lines.items[i], &python->variables);
    kf_words_free_owned(&lines);
}

static int compare_folders(const void *left, const void *right) {
    return strcmp(((const kf_distribution *)left)->metadata, ((const kf_distribution *)right)->metadata);
}

void kf_inventory_add_python(kf_inventory *inventory, const kf_python *python) {
    for (size_t f = 0; f < python->folders.count; f++) {
        kf_distributions all = {0};
        const char *site = kf_compose(inventory->pool, "%s", python->folders.items[f]);
        if (kf_distributions_add(&all, site, NULL) == KF_OK && all.count)
            qsort(all.items, all.count, sizeof *all.items, compare_folders);
        for (size_t i = 0; i < all.count; i++)
            add_distribution(inventory, &all.items[i], python);
        kf_distributions_free(&all);
    }
}
