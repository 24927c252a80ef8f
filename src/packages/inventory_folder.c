/* The part of an inventory that no metadata lists: the files of a plain folder, or of one program. */
#include "packages/inventory.h"

#include "base/limits.h"
#include "loader/gpu_libraries.h"

#include <sys/stat.h>

static void add_below(kf_inventory *inventory, kf_package *package, const char *path, int depth) {
    struct stat about;
    /* A link to a folder is followed only where it was named, since it may lead in a circle. */
    if ((depth ? lstat : stat)(path, &about) != 0)
        return;
    if (!S_ISDIR(about.st_mode)) {
        const bool is_program =
            package->is_folder && (depth == 0 || (about.st_mode & S_IXUSR) || kf_list_matches("*.exe", path));
        if (is_program || kf_is_named_as_asset(path))
            kf_inventory_add_asset(inventory, package, kf_compose(inventory->pool, "%s", path));
    } else if (depth < KF_MAX_NESTING) {
        kf_pool scratch = {0};
        const kf_words children = kf_pool_glob(&scratch, path, "*");
        for (size_t i = 0; i < children.count; i++)
            add_below(inventory, package, children.items[i], depth + 1);
        kf_pool_free(&scratch);
    }
}

void kf_inventory_add_files(kf_inventory *inventory, kf_package *package, const char *path) {
    add_below(inventory, package, path, 0);
}

kf_package *kf_inventory_add_loose(kf_inventory *inventory, const char *title, const char *path) {
    kf_pool *pool = inventory->pool;
    kf_package *package = kf_inventory_add_package(inventory, title, "");
    if (!package)
        return NULL;
    package->is_folder = true;
    package->framework = NULL;
    kf_inventory_add_files(inventory, package, path);
    /* llama.cpp's programs open whichever back ends lie beside them. */
    const kf_words back_ends =
        kf_pool_glob(pool, kf_pool_folder(pool, path), inventory->is_windows ? "ggml-*.dll" : "libggml-*.so");
    for (size_t i = 0;
         package->assets.count == 1 && package->assets.items[0]->is_program && i < back_ends.count; i++)
        if (kf_vendor_of_library(kf_file_name(back_ends.items[i])))
            kf_inventory_add_asset(inventory, package, back_ends.items[i]);
    return package;
}
