#include "loader/search.h"

#include "loader/dll.h"
#include "loader/gpu_libraries.h"

#include <string.h>

static void read_headers(kf_dynamic_loader *loader, const char *path, kf_host_file *file) {
    kf_source source;
    kf_error error;
    if (kf_tree_open(loader->system.tree, path, &source, &error) != KF_OK) {
        file->flaw = kf_compose(loader->pool, "%s", error.message);
        /* Both loaders pass over a file that they may not open. */
        file->node.kind = file->node.kind == KF_NODE_FILE ? KF_NODE_UNREADABLE : file->node.kind;
        return;
    }
    char magic[2] = "";
    kf_read_start(kf_range_of(&source), magic, sizeof magic, NULL);
    if (memcmp(magic, "MZ", sizeof magic) == 0)
        kf_dll_read(loader->pool, kf_range_of(&source), kf_file_name(path), file);
    else
        kf_elf_file_read(loader->pool, kf_range_of(&source), file);
    kf_source_close(&source);
    for (size_t i = 0; i < file->needed.count && !file->vendor; i++)
        file->vendor = kf_vendor_of_library(file->needed.items[i]);
}

kf_host_file *kf_loader_read(kf_dynamic_loader *loader, const char *path) {
    static kf_host_file absent = {.flaw = "it is gone"};
    static kf_host_file hidden = {{.kind = KF_NODE_UNREADABLE}, .flaw = "its folder cannot be read"};
    const kf_node node = kf_tree_stat(loader->system.tree, path);
    if (node.kind < KF_NODE_FILE)
        return node.kind == KF_NODE_ABSENT ? &absent : &hidden;
    kf_host_file *file = kf_map_get_bytes(&loader->files, &node.identity, sizeof node.identity);
    if (file)
        return file;
    file = kf_pool_allocate(loader->pool, sizeof *file);
    file->node = node;
    *kf_map_at_bytes(loader->pool, &loader->files, &file->node.identity, sizeof node.identity) = file;
    read_headers(loader, path, file);
    return file;
}

void kf_search_try(kf_process *process, kf_loaded *wanted, const char *path, kf_route route) {
    if (wanted->file)
        return;
    const kf_host_file *program = process->loaded.items[0].file;
    kf_host_file *file = kf_loader_read(process->loader, path);
    const bool is_foreign = file->machine && (file->machine != program->machine ||
                                              file->is_64 != program->is_64 || file->is_pe != program->is_pe);
    if (file->node.kind >= KF_NODE_FILE && !is_foreign) {
        wanted->path = kf_compose(process->pool, "%s", path);
        wanted->file = file;
        wanted->route = route;
    }
}

void kf_search_try_in(kf_process *process, kf_loaded *wanted, const kf_words *folders, kf_route route) {
    char path[PATH_MAX];
    for (size_t i = 0; i < folders->count && !wanted->file; i++)
        if (snprintf(path, sizeof path, "%s/%s", folders->items[i], wanted->name) < PATH_MAX)
            kf_search_try(process, wanted, path, route);
}
