/* The part of an inventory that no metadata lists: the files of a plain folder, or of one program. */
#include "packages/inventory.h"

#include "loader/gpu_libraries.h"

#include <string.h>

typedef struct gathering {
    kf_inventory *inventory;
    kf_package *package;
} gathering;

/* A link to a folder is followed only where it was named, since it may lead in a circle. */
static bool add_found(void *context, const char *path, kf_node node) {
    const gathering *into = context;
    if (node.kind == KF_NODE_UNREADABLE)
        kf_inventory_note_unread(into->inventory, path, strerror(node.problem));
    if (*kf_file_name(path) == '.' || node.kind < KF_NODE_FILE)
        return false;
    const bool is_program =
        into->package->is_folder && (node.is_executable || kf_list_matches("*.exe", path));
    if (node.kind != KF_NODE_FOLDER && (is_program || kf_is_named_as_asset(path)))
        kf_inventory_add_asset(into->inventory, into->package, kf_compose(into->inventory->pool, "%s", path));
    return true;
}

/* The folder need not be there, and the other programs in it are not the one that was asked about. */
static bool add_back_end(void *context, const char *path, kf_node node) {
    node.is_executable = false;
    return (node.kind != KF_NODE_UNREADABLE || kf_node_of_problem(node.problem).kind != KF_NODE_ABSENT) &&
           add_found(context, path, node);
}

void kf_inventory_add_files(kf_inventory *inventory, kf_package *package, const char *path) {
    const kf_node_kind kind = kf_tree_stat(kf_inventory_tree(inventory), path).kind;
    if (kind == KF_NODE_FOLDER)
        kf_tree_walk(kf_inventory_tree(inventory), path, add_found, &(gathering){inventory, package});
    else if (kind != KF_NODE_ABSENT && (package->is_folder || kf_is_named_as_asset(path)))
        kf_inventory_add_asset(inventory, package, path);
}

kf_package *kf_inventory_add_loose(kf_inventory *inventory, const char *path, const kf_words *files) {
    kf_pool *pool = inventory->pool;
    kf_package *package = kf_inventory_add_package(inventory, files ? path : kf_file_name(path), "");
    package->is_folder = true;
    package->framework = NULL;
    for (size_t i = 0; i < (files ? files->count : 1); i++)
        kf_inventory_add_files(inventory, package, files ? files->items[i] : path);
    if (package->assets.count != 1 || !package->assets.items[0]->is_program)
        return package;
    /* A program keeps its back ends in a folder of its name, as Ollama does. */
    const char *folder = kf_pool_folder(pool, path);
    const char *name = kf_pool_copy(pool, kf_file_name(path), strcspn(kf_file_name(path), "."));
    const char *homes[] = {folder, kf_pool_folder(pool, folder)};
    for (size_t i = 0; *name && i < KF_COUNT(homes); i++)
        kf_tree_walk(kf_inventory_tree(inventory), kf_compose(pool, "%s/lib/%s", homes[i], name),
                     add_back_end, &(gathering){inventory, package});
    /* llama.cpp's programs open whichever back ends lie beside them. */
    const kf_words back_ends = kf_tree_glob(pool, kf_inventory_tree(inventory), folder,
                                            inventory->is_windows ? "ggml-*.dll" : "libggml-*.so");
    for (size_t i = 0; i < back_ends.count; i++)
        if (kf_vendor_of_library(kf_file_name(back_ends.items[i])))
            kf_inventory_add_asset(inventory, package, back_ends.items[i]);
    return package;
}
