/* Which copy of a package `import` gets, where several folders of sys.path have one. */
#include "packages/relations.h"

#include <string.h>

/* The package or module at the top that holds its largest GPU file; NULL when no import leads there. */
static const char *module_path_of(kf_pool *pool, const kf_package *package) {
    const kf_asset *largest = NULL;
    for (size_t i = 0; i < package->assets.count; i++)
        if (package->assets.items[i]->vendor && !strstr(package->assets.items[i]->path, ".libs/") &&
            (!largest || package->assets.items[i]->size > largest->size))
            largest = package->assets.items[i];
    for (size_t i = 0; largest && i < package->unlisted.count; i++)
        if (strncmp(largest->path, package->unlisted.items[i], strlen(package->unlisted.items[i])) == 0)
            return package->unlisted.items[i];
    const size_t size = strlen(package->site);
    if (!largest || strncmp(largest->path, package->site, size) != 0 || largest->path[size] != '/' ||
        largest->path[size + 1] == '.')
        return NULL;
    return kf_pool_copy(pool, largest->path, size + 1 + strcspn(largest->path + size + 1, "/"));
}

/* A folder without __init__.py only adds to a namespace, and so hides nothing. */
static const char *module_in(kf_pool *pool, const kf_tree *tree, const char *folder, const char *module) {
    const char *path = kf_pool_join(pool, folder, module);
    if (kf_tree_has_match(tree, path, "__init__.py") || kf_tree_has_match(tree, path, "__init__.pyc"))
        return path;
    path = kf_compose(pool, "%s.py", path);
    return kf_tree_has(tree, path) ? path : NULL;
}

static kf_package *owner_in(const kf_inventory *inventory, const kf_package *hidden,
                            const kf_hiding *hiding) {
    kf_package *namesake = kf_package_named(inventory, hidden->name);
    if (strcmp(namesake->site, hiding->folder) == 0)
        return namesake;
    for (size_t i = 0; i < inventory->packages.count; i++) {
        kf_package *each = inventory->packages.items[i];
        if ((strcmp(each->site, hiding->folder) == 0 &&
             kf_package_provides(inventory, each, hiding->module)) ||
            (each->unlisted.count && strcmp(each->unlisted.items[0], hiding->path) == 0))
            return each;
    }
    return NULL;
}

/* An editable package that a hook provides comes after every folder. */
static kf_hiding hiding_of(const kf_inventory *inventory, const kf_python *python,
                           const kf_package *package) {
    kf_pool *pool = inventory->pool;
    const kf_tree *tree = kf_inventory_tree(inventory);
    const char *own = module_path_of(pool, package);
    if (!own)
        return (kf_hiding){0};
    const char *module = kf_pool_copy(pool, kf_file_name(own), strcspn(kf_file_name(own), "."));
    const kf_identity home = kf_tree_stat(tree, kf_pool_folder(pool, own)).identity;
    for (size_t i = 0; i < python->folders.count; i++) {
        const char *folder = python->folders.items[i];
        if (kf_is_same_file(kf_tree_stat(tree, folder).identity, home))
            break;
        const char *path = module_in(pool, tree, folder, module);
        if (path && !kf_is_same_file(kf_tree_stat(tree, path).identity, kf_tree_stat(tree, own).identity))
            return (kf_hiding){module, path, folder, NULL};
    }
    return (kf_hiding){0};
}

/* A checkout that was built in place is as good as an installed copy, and is the one to examine. */
static bool takes_files_from(kf_inventory *inventory, kf_package *package, const char *path) {
    const kf_assets installed = package->assets;
    package->assets = (kf_assets){0};
    package->has_gpu_files = false;
    kf_inventory_add_files(inventory, package, path);
    const bool takes = package->has_gpu_files;
    package->has_gpu_files = true;
    if (takes)
        KF_APPEND(inventory->pool, inventory->notes,
                  kf_compose(inventory->pool, "%s is imported from %s, so that copy was read.",
                             package->title, path));
    else
        package->assets = installed;
    return takes;
}

static void settle(kf_inventory *inventory, kf_package *package, kf_hiding hiding) {
    kf_package *owner = owner_in(inventory, package, &hiding);
    if (owner && owner != package && owner->has_gpu_files) {
        package->is_duplicate = true;
    } else if ((owner && owner != package) || !takes_files_from(inventory, package, hiding.path)) {
        hiding.owner = owner;
        package->hiding = hiding;
        /* The GPU build is the one that the report is about. */
        if (owner)
            owner->is_duplicate = true;
        package->is_duplicate = false;
        *kf_map_at(inventory->pool, &inventory->by_name, package->name) = package;
    }
}

void kf_inventory_resolve_imports(kf_inventory *inventory, const kf_python *python) {
    for (size_t i = 0; python->folders.count > 1 && i < inventory->packages.count; i++) {
        kf_package *package = inventory->packages.items[i];
        const kf_package *counted = kf_package_named(inventory, package->name);
        if (!package->has_gpu_files || !package->metadata || (counted != package && counted->has_gpu_files))
            continue;
        const kf_hiding hiding = hiding_of(inventory, python, package);
        if (hiding.path)
            settle(inventory, package, hiding);
    }
}
