#include "packages/environment.h"

#include "loader/gpu_libraries.h"
#include "packages/locked.h"

static kf_host_processor processor_of_python(const kf_inventory *inventory, const kf_python *python) {
    if (inventory->is_windows)
        return KF_HOST_X86_64;
    return python->program
               ? kf_processor_of_machine(kf_loader_read(inventory->loader, python->program)->machine)
               : KF_HOST_UNKNOWN;
}

static void add_loose(kf_inventory *inventory, const kf_location *location) {
    kf_package *loose = kf_inventory_add_loose(inventory, location->loose,
                                               location->loose_files.count ? &location->loose_files : NULL);
    for (size_t i = 0; i < location->running.count; i++)
        if (!kf_is_driver_library(kf_file_name(location->running.items[i])))
            kf_inventory_add_asset(inventory, loose, location->running.items[i]);
}

kf_location kf_location_of_lock(const kf_lock *lock, const char *site) {
    kf_location location = {{.tree = &kf_this_machine},
                            .python.variables = lock->variables,
                            .lock_path = lock->path,
                            .lock = lock};
    location.python.variables.capacity = location.python.variables.count;
    if (site)
        KF_APPEND(lock->pool, location.python.folders, site);
    return location;
}

kf_environment *kf_environment_read(kf_pool *pool, const kf_location *location, kf_host_processor processor) {
    kf_environment *environment = kf_pool_allocate(pool, sizeof *environment);
    kf_dynamic_loader *loader = kf_pool_allocate(pool, sizeof *loader);
    *loader = (kf_dynamic_loader){pool, .system = location->system};
    environment->location = *location;
    kf_python *python = &environment->location.python;
    kf_inventory *inventory = &environment->inventory;
    *inventory =
        (kf_inventory){pool, loader,
                       .is_windows = kf_is_windows_python(python) ||
                                     (location->loose && kf_list_matches("*.exe *.dll", location->loose))};
    if (location->lock)
        inventory->is_windows = location->lock->target.is_windows;
    environment->processor = processor        ? processor
                             : location->lock ? location->lock->target.processor
                                              : processor_of_python(inventory, python);
    kf_python_assume_variables(pool, python, environment->processor);
    kf_inventory_add_python(inventory, python);
    if (location->prefix)
        kf_inventory_add_conda(inventory, location->prefix);
    kf_inventory_resolve_imports(inventory, python);
    if (location->lock)
        kf_inventory_add_lock(inventory, location->lock);
    if (location->loose)
        add_loose(inventory, location);
    kf_inventory_connect(inventory);
    return environment;
}

void kf_environment_link(kf_environment *environment, const kf_words *names, kf_vendor vendor) {
    const kf_inventory *inventory = &environment->inventory;
    kf_pool *pool = inventory->pool;
    kf_packages named = {0};
    environment->uses.count = environment->absent.count = 0;
    for (size_t i = 0; i < names->count; i++) {
        const kf_packages called = kf_packages_called(inventory, names->items[i]);
        if (!called.count)
            KF_APPEND(pool, environment->absent, names->items[i]);
        for (size_t c = 0; c < called.count; c++)
            KF_APPEND(pool, named, kf_whole_of(called.items[c]));
    }
    for (size_t i = 0; i < named.count; i++)
        named.items[i]->has_peers = false;
    const kf_packages locked = kf_locked_gpu_packages(inventory);
    kf_packages chosen = kf_packages_chosen(inventory, names->count ? &named : locked.count ? &locked : NULL);
    /* A package that was named counts even without GPU code, unless it brought one that has some. */
    chosen = chosen.count ? chosen : named;
    const kf_linker linker = {inventory, environment->location.python.program, environment->location.running,
                              vendor};
    kf_find_namesakes_on_path(inventory);
    for (size_t i = 0; i < chosen.count; i++) {
        kf_package *package = chosen.items[i];
        KF_APPEND(pool, environment->uses,
                  (kf_use){package, kf_packages_used_by(inventory, package),
                           (package->locked ? kf_link_locked : kf_link_package)(&linker, package),
                           package->is_folder || kf_packages_include(&named, package)});
    }
}
