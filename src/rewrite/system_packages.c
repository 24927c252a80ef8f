#include "rewrite/system_packages.h"

#include "rewrite/record_text.h"

#include <string.h>

typedef struct listed {
    const char *path, *package;
    const struct listed *next; /* with the same name */
} listed;

typedef struct kf_system_records {
    const kf_tree *tree;
    kf_map of_dpkg;  /* by name */
    kf_words of_rpm; /* the files of its database, as text */
} records;

static void add_dpkg_list(kf_pool *pool, records *system, const char *list) {
    const char *name = kf_file_name(list);
    const char *package =
        kf_pool_copy(pool, name, KF_MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
    const kf_words paths = kf_pool_split(pool, kf_tree_peek(pool, system->tree, list, SIZE_MAX), "\n");
    for (size_t i = 0; i < paths.count; i++) {
        listed *each = kf_pool_allocate(pool, sizeof *each);
        void **first = kf_map_at(pool, &system->of_dpkg, kf_file_name(paths.items[i]));
        *each = (listed){paths.items[i], package, *first};
        *first = each;
    }
}

static void add_rpm_database(kf_pool *pool, records *system) {
    static const char *const folders[] = {"/usr/lib/sysimage/rpm", "/var/lib/rpm"};
    static const char *const names[] = {"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"};
    for (size_t f = 0; f < KF_COUNT(folders) && !system->of_rpm.count; f++)
        for (size_t n = 0; n < KF_COUNT(names); n++) {
            const char *text =
                kf_tree_peek(pool, system->tree, kf_pool_join(pool, folders[f], names[n]), SIZE_MAX);
            if (*text)
                KF_APPEND(pool, system->of_rpm, text);
        }
}

static const records *records_of(kf_system_packages *packages, const kf_tree *tree) {
    kf_pool *pool = &packages->pool;
    for (size_t i = 0; i < packages->systems.count; i++)
        if (strcmp(packages->systems.items[i]->tree->name, tree->name) == 0)
            return packages->systems.items[i];
    records *system = kf_pool_allocate(pool, sizeof *system);
    system->tree = tree;
    const kf_words lists = kf_tree_glob(pool, tree, "/var/lib/dpkg/info", "*.list");
    for (size_t i = 0; i < lists.count; i++)
        add_dpkg_list(pool, system, lists.items[i]);
    add_rpm_database(pool, system);
    KF_APPEND(pool, packages->systems, system);
    return system;
}

/* A list may spell a folder through a link, as /lib is one. */
static const char *dpkg_owner(kf_pool *scratch, const records *system, const char *path) {
    for (const listed *each = kf_map_get(&system->of_dpkg, kf_file_name(path)); each; each = each->next) {
        const char *on_disk = kf_name_on_disk(scratch, (kf_place){system->tree, each->path});
        if (on_disk && strcmp(on_disk, path) == 0)
            return each->package;
    }
    return NULL;
}

static bool rpm_mentions(const records *system, const char *text) {
    for (size_t i = 0; i < system->of_rpm.count; i++)
        if (strstr(system->of_rpm.items[i], text))
            return true;
    return false;
}

/* Each of rpm's three kinds of database holds folders and hashes as plain text. The end of a page may cut a
 * hash in two, but then one half is whole. */
static bool rpm_owns(kf_pool *scratch, const records *system, const char *path, kf_range contents) {
    const size_t half = KF_SHA256_HEX_SIZE / 2;
    const char *folder = kf_pool_folder(scratch, kf_place_in(system->tree, path).path);
    kf_digest digest;
    return rpm_mentions(system, kf_compose(scratch, "%s/", folder)) &&
           kf_digest_of(contents, &digest, NULL) == KF_OK &&
           (rpm_mentions(system, digest.hex + half) ||
            rpm_mentions(system, kf_pool_copy(scratch, digest.hex, half)));
}

void kf_warn_of_owner(kf_text *warning, const char *manager, const char *package) {
    kf_text_add(warning, "%sIt belongs to ", warning->size ? " " : "");
    if (package)
        kf_text_add(warning, "%s's package %s", manager, package);
    else
        kf_text_add(warning, "a package of %s's", manager);
    kf_text_add(warning, ", so %s --verify will report the change, and an upgrade will undo it.", manager);
}

void kf_warn_of_system_package(kf_system_packages *packages, const kf_tree *tree, const char *path,
                               kf_range contents, kf_text *warning) {
    pthread_mutex_lock(&packages->lock);
    const records *system = records_of(packages, tree);
    pthread_mutex_unlock(&packages->lock);
    kf_pool scratch = {0};
    const char *package = dpkg_owner(&scratch, system, path);
    const char *manager = package ? "dpkg" : rpm_owns(&scratch, system, path, contents) ? "rpm" : NULL;
    if (manager)
        kf_warn_of_owner(warning, manager, package);
    kf_pool_free(&scratch);
}
