#include "packages/inventory.h"

#include "formats/elf.h"
#include "loader/gpu_libraries.h"
#include "loader/library_search.h"
#include "packages/dll.h"
#include "packages/requirement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool kf_is_named_as_asset(const char *path) {
    const char *name = kf_file_name(path);
    const bool is_test =
        strstr(path, "/site-packages/") && strstr(strstr(path, "/site-packages/"), "/tests/");
    return ((kf_is_named_as_binary(name) && !kf_is_named_as_package(name)) ||
            kf_list_matches("*.ptx *.co", name)) &&
           !is_test && !strstr(path, "/stubs/");
}

kf_package *kf_inventory_add_package(kf_inventory *inventory, const char *title, const char *version) {
    kf_pool *pool = inventory->pool;
    kf_package *package = kf_pool_allocate(pool, sizeof *package);
    if (!package)
        return NULL;
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(title, name);
    *package = (kf_package){.name = kf_compose(pool, "%s", name),
                            .title = title,
                            .version = version,
                            .site = "",
                            .installer = "",
                            .framework = kf_framework_named(name),
                            .index = inventory->packages.count};
    KF_APPEND(pool, inventory->packages, package);
    return package;
}

static void read_needs(kf_pool *pool, kf_asset *asset) {
    kf_loaded loaded;
    if (kf_loaded_read(asset->path, false, &loaded, NULL) == KF_OK && loaded.machine != KF_ELF_CUDA &&
        loaded.machine != KF_ELF_AMDGPU) {
        asset->machine = loaded.machine;
        asset->is_program = loaded.has_interpreter && !loaded.soname;
        asset->soname = loaded.soname ? kf_compose(pool, "%s", loaded.soname) : NULL;
        for (size_t i = 0; i < loaded.needed.count; i++) {
            KF_APPEND(pool, asset->needed, kf_compose(pool, "%s", loaded.needed.items[i]));
            asset->vendor = asset->vendor ? asset->vendor : kf_vendor_of_library(loaded.needed.items[i]);
        }
    }
    kf_loaded_free(&loaded);
}

static void look_for_device_code(kf_asset *asset) {
    kf_source source;
    if (kf_source_open(asset->path, &source, NULL) != KF_OK)
        return;
    kf_elf elf;
    if (kf_elf_open(kf_range_of(&source), &elf, NULL) == KF_OK) {
        const bool is_amd = kf_elf_find_section(&elf, ".hip_fatbin");
        asset->has_device_code = is_amd || kf_elf_find_section(&elf, ".nv_fatbin");
        if (asset->has_device_code)
            asset->vendor = is_amd ? KF_VENDOR_AMD : KF_VENDOR_NVIDIA;
    }
    kf_elf_close(&elf);
    kf_source_close(&source);
}

kf_asset *kf_inventory_add_asset(kf_inventory *inventory, kf_package *owner, const char *path) {
    kf_pool *pool = inventory->pool;
    kf_asset *asset = kf_pool_allocate(pool, sizeof *asset);
    if (!asset)
        return NULL;
    *asset = (kf_asset){.path = path, .owner = owner, .digest = ""};
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode)) {
        asset->exists = true;
        asset->device = about.st_dev;
        asset->inode = about.st_ino;
        asset->size = (uint64_t)about.st_size;
        (inventory->is_windows ? kf_dll_read : read_needs)(pool, asset);
    }
    if (asset->machine && !inventory->is_windows)
        look_for_device_code(asset);
    KF_APPEND(pool, owner->assets, asset);
    KF_APPEND(pool, inventory->assets, asset);
    return asset;
}

/* The extra that a condition names; empty when it names none. */
static const char *extra_in(kf_pool *pool, const char *marker) {
    const char *word = strstr(marker, "extra");
    const char *quote = word ? strpbrk(word, "'\"") : NULL;
    return quote ? kf_pool_copy(pool, quote + 1, strcspn(quote + 1, "'\"")) : "";
}

void kf_inventory_add_requirement(kf_inventory *inventory, kf_package *owner, const char *line,
                                  const kf_words *variables) {
    kf_pool *pool = inventory->pool;
    const char *marker = line + strcspn(line, ";");
    const bool always = !*marker || kf_marker_holds(marker + 1, variables, "");
    kf_requirement requirement = {.extra = always ? "" : extra_in(pool, marker)};
    if (!always && !kf_marker_holds(marker + 1, variables, requirement.extra))
        return;
    char *text = kf_pool_allocate(pool, (size_t)(marker - line) + 1);
    for (char *end = text; text && line < marker; line++)
        if (!strchr(" \t()", *line))
            *end++ = *line;
    char name[KF_PYTHON_NAME_SIZE];
    const char *start = text ? text : "";
    const char *rest = kf_python_name_read(start, name);
    const size_t extras_size = *rest == '[' && strchr(rest, ']') ? strcspn(rest, "]") + 1 : 0;
    requirement.is_renamed = kf_has_dropped_suffix(name);
    const int dropped = requirement.is_renamed ? (int)strlen("_cu13") : 0;
    requirement.name = kf_compose(pool, "%.*s", (int)strlen(name) - dropped, name);
    requirement.extras = kf_pool_copy(pool, rest, extras_size);
    /* The text goes into commands, so a URL or anything else that is no list of versions is left off. */
    requirement.versions = strspn(rest + extras_size, "<>=!~") ? rest + extras_size : "";
    requirement.text = kf_compose(pool, "%.*s%s%s", (int)(rest - start) - dropped, start, requirement.extras,
                                  requirement.versions);
    if (*name && *name != '_')
        KF_APPEND(pool, owner->requirements, requirement);
}

kf_package *kf_package_named(const kf_inventory *inventory, const char *spelling) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(spelling, name);
    kf_package *by_conda = NULL;
    for (size_t i = 0; i < inventory->packages.count; i++) {
        kf_package *package = inventory->packages.items[i];
        if (!package->is_duplicate && strcmp(package->name, name) == 0)
            return package;
        char conda_name[KF_PYTHON_NAME_SIZE];
        if (package->conda_name && kf_python_name_read(package->conda_name, conda_name) &&
            !strcmp(conda_name, name))
            by_conda = package;
    }
    return by_conda;
}

static int compare_files(const void *left, const void *right) {
    const kf_asset *a = *(kf_asset *const *)left;
    const kf_asset *b = *(kf_asset *const *)right;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

kf_asset *kf_asset_at(const kf_inventory *inventory, const char *path) {
    struct stat about;
    if (!inventory->assets.count || stat(path, &about) != 0)
        return NULL;
    const kf_asset *key = &(kf_asset){.device = about.st_dev, .inode = about.st_ino};
    kf_asset **first = inventory->assets.items;
    kf_asset **found = bsearch(&key, first, inventory->assets.count, sizeof(kf_asset *), compare_files);
    while (found && found > first && compare_files(found - 1, &key) == 0)
        found--;
    /* Of two packages that list one path, the file is from the one whose record has its size. */
    for (kf_asset **each = found;
         each && each < first + inventory->assets.count && !compare_files(each, &key); each++)
        if ((*each)->listed_size == (*each)->size)
            return *each;
    return found ? *found : NULL;
}

void kf_inventory_sort(kf_inventory *inventory) {
    if (inventory->assets.count)
        qsort(inventory->assets.items, inventory->assets.count, sizeof(kf_asset *), compare_files);
}
