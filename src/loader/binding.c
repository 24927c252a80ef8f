#include "loader/binding.h"

#include "loader/dll.h"
#include "loader/gpu_libraries.h"

#include <string.h>

static kf_symbols *symbols_of(kf_dynamic_loader *loader, kf_host_file *file, const char *path) {
    static kf_symbols none = {.is_known = true};
    kf_source source;
    if (!path || file->flaw)
        return &none;
    if (!file->symbols) {
        file->symbols = kf_pool_allocate(loader->pool, sizeof *file->symbols);
        if (kf_tree_open(loader->system.tree, path, &source, NULL) == KF_OK) {
            kf_symbols_read(loader->pool, kf_range_of(&source), file->symbols);
            kf_source_close(&source);
        }
    }
    return file->symbols;
}

const kf_symbols *kf_symbols_of_file(kf_dynamic_loader *loader, const char *path) {
    return symbols_of(loader, kf_loader_read(loader, path), path);
}

static kf_symbols *symbols_at(const kf_process *process, size_t index) {
    return symbols_of(process->loader, process->loaded.items[index].file, process->loaded.items[index].path);
}

/* A library with no versions at all satisfies every one. */
static bool has_version(const kf_process *process, const kf_import *import) {
    const size_t index = kf_process_find(process, import->library);
    const kf_words *versions = index == KF_NOT_LOADED ? NULL : &symbols_at(process, index)->versions;
    for (size_t i = 0; versions && i < versions->count; i++)
        if (strcmp(versions->items[i], import->version) == 0)
            return true;
    return !versions || !versions->count;
}

/* Python and the driver are not among the loaded files. */
static bool is_from_outside(const kf_import *import) {
    return import->library ? kf_is_driver_library(import->library)
                           : kf_list_matches("Py* _Py* cuvid* nvml* NvEnc*", import->name) ||
                                 (strncmp(import->name, "cu", 2) == 0 && import->name[2] >= 'A' &&
                                  import->name[2] <= 'Z');
}

static bool is_bound(const kf_process *process, const kf_import *import, const kf_words *others) {
    if (!import->name)
        return has_version(process, import);
    for (size_t i = 0; i < process->loaded.count; i++) {
        const kf_symbols *symbols = symbols_at(process, i);
        if (!symbols->is_known || kf_symbols_provide(symbols, import))
            return true;
    }
    if (is_from_outside(import))
        return true;
    for (size_t i = 0; !import->version && i < others->count; i++) {
        kf_host_file *other = kf_loader_read(process->loader, others->items[i]);
        if (kf_symbols_provide(symbols_of(process->loader, other, others->items[i]), import))
            return true;
    }
    return false;
}

static bool is_lazy(const kf_process *process, size_t index, const kf_import *import) {
    kf_dynamic_loader *loader = process->loader;
    const kf_loaded *needer = &process->loaded.items[index];
    const char *forced = kf_variable(&loader->system, "LD_BIND_NOW");
    if (!import->name || needer->file->binds_at_once || !needer->file->is_64 || (forced && *forced))
        return false;
    kf_symbols *symbols = symbols_at(process, index);
    kf_source source;
    if (!symbols->is_eager && kf_tree_open(loader->system.tree, needer->path, &source, NULL) == KF_OK) {
        kf_symbols_find_eager(loader->pool, kf_range_of(&source), symbols);
        kf_source_close(&source);
    }
    return symbols->is_eager && !symbols->is_eager[import->index];
}

static const char *lacking_in_dll(const kf_process *process, const kf_loaded *needer, const char *name) {
    const size_t index = kf_process_find(process, name);
    const kf_loaded *provider = index == KF_NOT_LOADED ? NULL : &process->loaded.items[index];
    /* The DLLs of Windows forward many of their functions, and Wine's lack some. */
    if (!provider || !kf_is_usable(provider) ||
        (provider->route == KF_ROUTE_SYSTEM && !kf_vendor_of_library(name)))
        return NULL;
    const kf_tree *tree = process->loader->system.tree;
    kf_source from = {.descriptor = -1};
    kf_source to = {.descriptor = -1};
    const bool are_open = kf_tree_open(tree, needer->path, &from, NULL) == KF_OK &&
                          kf_tree_open(tree, provider->path, &to, NULL) == KF_OK;
    const char *lacking =
        are_open ? kf_dll_lacking_import(process->pool, kf_range_of(&from), name, kf_range_of(&to)) : NULL;
    kf_source_close(&from);
    kf_source_close(&to);
    return lacking;
}

kf_lacking_symbols kf_symbols_lacked_by(kf_process *process, size_t index, const kf_words *others) {
    kf_lacking_symbols lacking = {0};
    const kf_loaded *needer = &process->loaded.items[index];
    if (!kf_is_usable(needer))
        return lacking;
    if (needer->file->is_pe) {
        for (size_t n = 0; needer->file->is_64 && n < needer->file->needed.count; n++) {
            const char *library = needer->file->needed.items[n];
            const char *name = lacking_in_dll(process, needer, library);
            if (name)
                KF_APPEND(process->pool, lacking, (kf_lacking_symbol){.import = {name, .library = library}});
        }
        return lacking;
    }
    const kf_symbols *symbols = symbols_at(process, index);
    for (size_t i = 0; i < symbols->imports.count; i++) {
        const kf_import *import = &symbols->imports.items[i];
        if (!is_bound(process, import, others))
            KF_APPEND(process->pool, lacking, (kf_lacking_symbol){*import, is_lazy(process, index, import)});
    }
    return lacking;
}

bool kf_refuses_executable_stack(const kf_process *process) {
    const char *tunables = kf_variable(&process->loader->system, "GLIBC_TUNABLES");
    const size_t libc = kf_process_find(process, "libc.so.6");
    if (libc == KF_NOT_LOADED || !kf_is_usable(&process->loaded.items[libc]) ||
        process->loaded.items[0].file->wants_executable_stack ||
        (tunables && strstr(tunables, "glibc.rtld.execstack=2")))
        return false;
    const kf_words *versions = &symbols_at(process, libc)->versions;
    for (size_t i = 0; i < versions->count; i++)
        if (strcmp(versions->items[i], "GLIBC_2.41") == 0)
            return true;
    return false;
}

bool kf_lacks_most_of(const kf_process *process, size_t index, const char *model) {
    const kf_symbols *own = symbols_at(process, index);
    const kf_symbols *wanted = symbols_of(process->loader, kf_loader_read(process->loader, model), model);
    return own->is_known && 4 * kf_symbols_shared(own, wanted) < kf_symbols_shared(wanted, wanted);
}
