/* Finds the environments at a path, and all those in a root. */
#include "packages/environment.h"

#include "loader/gpu_libraries.h"

#include <string.h>

/* The toolkits' own tools and samples are not what an image is for. Nor is what installers keep for later. */
#define NOT_FOR_USE                                                                                          \
    "/usr/local/cuda* /opt/cuda* /opt/nvidia /opt/rocm* /opt/hpcx /usr/lib/nvidia* /usr/lib/debug "          \
    "/usr/share/doc "                                                                                        \
    "/usr/include /proc /sys /dev /var/cache */.cache */.git */.conda/pkgs"

typedef struct explorer {
    kf_pool *pool;
    kf_dynamic_loader loader;
    kf_locations found;
    kf_words programs, libraries; /* that are in no environment */
    kf_words sites;
    kf_map covered_sites, reached;
} explorer;

static kf_location location_of_prefix(kf_pool *pool, const kf_system *system, const char *prefix,
                                      const char *program) {
    return (kf_location){*system, prefix, .python = kf_python_of_prefix(pool, system, prefix, program)};
}

static kf_location location_of_site(kf_pool *pool, const kf_system *system, const char *site) {
    kf_location location = {.system = *system};
    kf_python_add_site(pool, system->tree, &location.python, site);
    return location;
}

static void add_python(explorer *in, kf_location location) {
    bool has_new_site = kf_is_isolated(location.system.tree, location.prefix ? location.prefix : "/");
    for (size_t i = 0; i < location.python.folders.count; i++)
        has_new_site |=
            kf_map_add(in->pool, &in->covered_sites,
                       kf_tree_real_path(in->pool, location.system.tree, location.python.folders.items[i]));
    if (has_new_site)
        KF_APPEND(in->pool, in->found, location);
}

static bool explore(void *context, const char *path, kf_node node);

static bool explore_folder(explorer *in, const char *path) {
    const kf_system *system = &in->loader.system;
    if (kf_list_matches(NOT_FOR_USE, path))
        return false;
    if (kf_is_isolated(system->tree, path)) {
        path = kf_compose(in->pool, "%s", path);
        add_python(in, location_of_prefix(in->pool, system, path, NULL));
        kf_tree_walk(system->tree, kf_pool_join(in->pool, path, "envs"), explore, in);
        return false;
    }
    if (!kf_list_matches("site-packages dist-packages", kf_file_name(path)) &&
        !kf_tree_has_match(system->tree, path, "*.dist-info"))
        return true;
    KF_APPEND(in->pool, in->sites, kf_compose(in->pool, "%s", path));
    return false;
}

static bool explore(void *context, const char *path, kf_node node) {
    explorer *in = context;
    if (node.kind == KF_NODE_FOLDER)
        return explore_folder(in, path);
    if (node.kind != KF_NODE_FILE || (!node.is_executable && !kf_is_named_as_asset(path)))
        return false;
    const kf_host_file *file = kf_loader_read(&in->loader, path);
    if (file->is_program)
        KF_APPEND(in->pool, in->programs, kf_compose(in->pool, "%s", path));
    else if (file->has_device_code || (file->vendor && file->flaw))
        KF_APPEND(in->pool, in->libraries, kf_compose(in->pool, "%s", path));
    return false;
}

/* A folder of packages that no interpreter searches is examined by itself. */
static void add_installed_pythons(explorer *in) {
    const kf_system *system = &in->loader.system;
    for (size_t i = 0; i < in->programs.count; i++) {
        const char *program = in->programs.items[i];
        const char *prefix =
            kf_list_matches("*/bin/python3*", program) ? kf_prefix_at(in->pool, system->tree, program) : NULL;
        if (prefix)
            add_python(in, location_of_prefix(in->pool, system, prefix, program));
    }
    for (size_t i = 0; i < in->sites.count; i++)
        if (!kf_map_get(&in->covered_sites, in->sites.items[i]))
            add_python(in, location_of_site(in->pool, system, in->sites.items[i]));
}

/* A tool that only asks the driver about the GPU, as nvidia-smi does, runs no code there. */
static void add_program(explorer *in, const char *path) {
    kf_pool scratch = {0};
    kf_process process = {&in->loader, .pool = &scratch};
    kf_process_start(&process, path, NULL);
    bool uses_gpu = false;
    for (size_t i = 0; i < process.loaded.count; i++) {
        const kf_loaded *each = &process.loaded.items[i];
        uses_gpu |= (i && kf_vendor_of_library(each->name)) || (each->file && each->file->has_device_code);
        if (each->file && each->file->has_device_code)
            *kf_map_at_bytes(in->pool, &in->reached, &each->file->node.identity, sizeof(kf_identity)) =
                each->file;
    }
    kf_pool_free(&scratch);
    kf_location location = {in->loader.system, .loose = path};
    KF_APPEND(in->pool, location.loose_files, path);
    if (uses_gpu)
        KF_APPEND(in->pool, in->found, location);
}

/* An extension of Python counts where a Python imports it, and a vendor's library where something loads it.
 */
static bool stands_alone(explorer *in, const char *path) {
    const kf_host_file *file = kf_loader_read(&in->loader, path);
    const char *name = kf_file_name(path);
    bool is_extension = kf_list_matches("*.cpython-* *.abi3.so", name);
    for (size_t i = 0; i < file->needed.count; i++)
        is_extension |= kf_list_matches("libtorch_python.so", file->needed.items[i]);
    const bool is_vendors = kf_vendor_of_library(name) && !kf_list_matches("*cuda.so* *hip.so*", name);
    return !is_extension && !is_vendors &&
           !kf_map_get_bytes(&in->reached, &file->node.identity, sizeof(kf_identity));
}

/* A program opens these by a name that its files do not show. Folders that differ only in their numbers hold
 * builds of one thing. */
static void add_libraries(explorer *in) {
    kf_location *last = NULL;
    for (size_t i = 0; i < in->libraries.count; i++) {
        const char *path = in->libraries.items[i];
        if (!stands_alone(in, path))
            continue;
        const char *folder = kf_pool_folder(in->pool, path);
        const char *before = last ? kf_pool_folder(in->pool, last->loose_files.items[0]) : "";
        if (!last || !kf_are_alternatives(before, folder))
            KF_APPEND(in->pool, in->found, (kf_location){in->loader.system, .loose = folder});
        else if (strcmp(before, folder) != 0)
            last->loose = kf_pool_folder(in->pool, folder);
        last = &in->found.items[in->found.count - 1];
        KF_APPEND(in->pool, last->loose_files, path);
    }
}

kf_locations kf_locations_in_root(kf_pool *pool, const kf_system *root) {
    explorer in = {pool, .loader = {pool, .system = *root}};
    kf_tree_walk(root->tree, "/", explore, &in);
    add_installed_pythons(&in);
    for (size_t i = 0; i < in.programs.count; i++)
        add_program(&in, in.programs.items[i]);
    add_libraries(&in);
    if (!in.found.count)
        KF_APPEND(pool, in.found, (kf_location){.system = *root});
    return in.found;
}

kf_locations kf_locations_at(kf_pool *pool, const kf_system *own, const char *path) {
    const kf_place place = kf_locate(pool, path);
    const kf_system system = kf_system_of(place.tree, own);
    const char *real = kf_tree_real_path(pool, place.tree, place.path);
    if (kf_is_root(place.tree) && strcmp(real, "/") == 0)
        return kf_locations_in_root(pool, &system);
    const char *prefix = kf_prefix_at(pool, place.tree, place.path);
    kf_locations one = {0};
    if (prefix)
        KF_APPEND(
            pool, one,
            location_of_prefix(pool, &system, prefix, kf_is_named_as_python(place.path) ? place.path : NULL));
    else if (kf_tree_has_match(place.tree, place.path, "*.dist-info"))
        KF_APPEND(pool, one, location_of_site(pool, &system, place.path));
    else
        KF_APPEND(pool, one, (kf_location){system, .loose = real});
    return one;
}
