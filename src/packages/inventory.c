#include "packages/inventory.h"

#include "loader/gpu_libraries.h"
#include "packages/requirement.h"

#include <string.h>

bool kf_is_named_as_asset(const char *path) {
    const char *name = kf_file_name(path);
    const bool is_test =
        strstr(path, "/site-packages/") && strstr(strstr(path, "/site-packages/"), "/tests/");
    return ((kf_is_named_as_binary(name) && !kf_is_named_as_package(name)) ||
            kf_list_matches("*.ptx *.co", name)) &&
           !is_test && !strstr(path, "/stubs/");
}

static kf_package *new_package(kf_pool *pool, const char *title, const char *version) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(title, name);
    kf_package *package = kf_pool_allocate(pool, sizeof *package);
    *package = (kf_package){.name = kf_compose(pool, "%s", name),
                            .title = title,
                            .label = title,
                            .version = version,
                            .site = "",
                            .installer = "",
                            .framework = kf_framework_named(name)};
    return package;
}

/* The folder's name is sturdier than the headers inside. */
kf_package *kf_package_of_metadata(kf_pool *pool, const char *metadata) {
    const char *folder = kf_file_name(metadata);
    const kf_words words =
        kf_pool_split(pool, kf_pool_copy(pool, folder, (size_t)(strrchr(folder, '.') - folder)), "-");
    kf_package *package =
        new_package(pool, words.count ? words.items[0] : "", words.count > 1 ? words.items[1] : "");
    char *title = (char *)kf_compose(pool, "%s", package->name);
    /* A dash at the start would make the name an option in a command. */
    for (char *each = title + (*title == '_'); (each = strchr(each, '_'));)
        *each = '-';
    package->title = title;
    package->metadata = metadata;
    package->site = kf_pool_folder(pool, metadata);
    return package;
}

/* The first of a name is the one that Python's own metadata calls find. */
kf_package *kf_inventory_take(kf_inventory *inventory, kf_package *package) {
    package->index = inventory->packages.count;
    KF_APPEND(inventory->pool, inventory->packages, package);
    void **named = kf_map_at(inventory->pool, &inventory->by_name, package->name);
    *named = *named ? *named : package;
    return package;
}

kf_package *kf_inventory_add_package(kf_inventory *inventory, const char *title, const char *version) {
    return kf_inventory_take(inventory, new_package(inventory->pool, title, version));
}

kf_asset *kf_inventory_add_asset(kf_inventory *inventory, kf_package *owner, const char *path) {
    kf_pool *pool = inventory->pool;
    const kf_host_file *file = kf_loader_read(inventory->loader, path);
    kf_asset *asset = kf_pool_allocate(pool, sizeof *asset);
    *asset = (kf_asset){
        path, owner, "", .file = file, .inode = file->node.identity.inode, .size = file->node.size};
    asset->exists = file->node.kind == KF_NODE_FILE || file->node.kind == KF_NODE_UNREADABLE;
    if (file->is_pe == inventory->is_windows) {
        asset->machine = file->machine;
        asset->is_program = file->is_program;
        asset->has_device_code = file->has_device_code;
        asset->vendor = file->vendor;
    }
    const char *name =
        inventory->is_windows ? kf_small_letters(pool, kf_file_name(path)) : kf_file_name(path);
    void **first = kf_map_at(pool, &inventory->assets_by_name, name);
    asset->same_name = *first;
    *first = asset;
    first = kf_map_at_bytes(pool, &inventory->assets_by_module, path,
                            (size_t)(kf_file_name(path) - path) + strcspn(kf_file_name(path), "."));
    asset->same_module = *first;
    *first = asset;
    if (asset->inode) {
        first = kf_map_at_bytes(pool, &inventory->assets_by_file, &file->node.identity, sizeof(kf_identity));
        asset->same_file = *first;
        *first = asset;
    }
    owner->has_gpu_files |= asset->vendor != KF_VENDOR_UNKNOWN;
    owner->has_device_code |= asset->has_device_code;
    KF_APPEND(pool, owner->assets, asset);
    KF_APPEND(pool, inventory->assets, asset);
    return asset;
}

/* A short file that is no binary may be a script for the linker, and a listed size shows what was shipped. */
bool kf_is_damaged(const kf_asset *asset) {
    enum { LONGEST_SCRIPT = 4096 };
    const kf_host_file *file = asset->file;
    if (!asset->exists || file->node.kind == KF_NODE_UNREADABLE)
        return asset->exists || asset->is_listed;
    if ((!file->flaw && !file->lacks_sections) || !kf_is_named_as_host_binary(asset->path) ||
        kf_is_test_data(asset->path))
        return false;
    if (asset->listed_size)
        return asset->listed_size != asset->size ||
               (file->flaw && !file->machine && asset->size > LONGEST_SCRIPT);
    return file->machine || (asset->owner->conda_name && !asset->size);
}

/* The text goes into commands, so a URL or anything else that is no list of versions is left off. */
static kf_requirement read_requirement(kf_pool *pool, const char *line, size_t size) {
    char *text = kf_pool_allocate(pool, size + 1);
    for (size_t i = 0, length = 0; i < size; i++)
        if (!strchr(" \t()", line[i]))
            text[length++] = line[i];
    char name[KF_PYTHON_NAME_SIZE];
    const char *rest = kf_python_name_read(text, name);
    const size_t extras_size = *rest == '[' && strchr(rest, ']') ? strcspn(rest, "]") + 1 : 0;
    kf_requirement requirement = {.extra = "", .is_renamed = kf_has_dropped_suffix(name)};
    const int dropped = requirement.is_renamed ? (int)strlen("_cu13") : 0;
    requirement.name = kf_pool_copy(pool, name, strlen(name) - (size_t)dropped);
    requirement.extras = kf_pool_copy(pool, rest, extras_size);
    requirement.versions = strspn(rest + extras_size, "<>=!~") ? rest + extras_size : "";
    requirement.text = kf_compose(pool, "%.*s%s%s", (int)(rest - text) - dropped, text, requirement.extras,
                                  requirement.versions);
    return requirement;
}

void kf_inventory_add_requirement(kf_inventory *inventory, kf_package *owner, const char *line,
                                  const kf_words *variables) {
    enum { MOST_EXTRAS = 64 };
    kf_pool *pool = inventory->pool;
    const char *marker = line + strcspn(line, ";");
    kf_requirement requirement = read_requirement(pool, line, (size_t)(marker - line));
    if (!*requirement.name || *requirement.name == '_')
        return;
    if (!*marker || kf_marker_holds(marker + 1, variables, "")) {
        KF_APPEND(pool, owner->requirements, requirement);
        return;
    }
    /* It stands once under each extra that its condition names. */
    const char *at = marker;
    for (int i = 0; i < MOST_EXTRAS && (at = strstr(at, "extra")) && (at = strpbrk(at, "'\"")); i++) {
        requirement.extra = kf_pool_copy(pool, at + 1, strcspn(at + 1, "'\""));
        at += 1 + strlen(requirement.extra);
        if (kf_marker_holds(marker + 1, variables, requirement.extra))
            KF_APPEND(pool, owner->requirements, requirement);
    }
}

void kf_inventory_note_unread(kf_inventory *inventory, const char *path, const char *cause) {
    KF_APPEND(inventory->pool, inventory->unread, kf_compose(inventory->pool, "%s", path));
    KF_APPEND(inventory->pool, inventory->notes,
              kf_compose(inventory->pool, "Some metadata cannot be read: %s: %s.", path, cause));
}

kf_package *kf_package_named(const kf_inventory *inventory, const char *spelling) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(spelling, name);
    kf_package *package = kf_map_get(&inventory->by_name, name);
    return package ? package : kf_map_get(&inventory->by_conda_name, name);
}

/* Of two packages that list one path, the file is from the one whose record has its size. */
kf_asset *kf_asset_of(const kf_inventory *inventory, const kf_host_file *file) {
    kf_asset *best = NULL;
    int best_rank = 0;
    kf_asset *each = kf_map_get_bytes(&inventory->assets_by_file, &file->node.identity, sizeof(kf_identity));
    for (int seen = 0; each && seen < KF_MOST_NAMESAKES; each = each->same_file, seen++) {
        const int rank = 2 * (each->listed_size == each->size) + !each->owner->is_duplicate;
        if (rank >= best_rank) {
            best = each;
            best_rank = rank;
        }
    }
    return best;
}

kf_asset *kf_asset_at(const kf_inventory *inventory, const char *path) {
    return kf_asset_of(inventory, kf_loader_read(inventory->loader, path));
}
