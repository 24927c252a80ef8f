/* Follows the dynamic loader, and what frameworks add to it: they load NVIDIA's wheels by their paths, and
 * open further libraries by name. */
#include "packages/linkage.h"

#include "base/limits.h"
#include "loader/gpu_libraries.h"
#include "packages/prefix.h"
#include "packages/version.h"

#include <stdlib.h>
#include <string.h>

typedef struct process {
    kf_linker *linker;
    kf_pool *pool;
    kf_packages used;     /* their libraries can be loaded by path */
    kf_packages of_torch; /* likewise, but only in a program that imports PyTorch first */
    bool has_pathfinder;  /* NVIDIA's helper, which looks in every wheel and in CUDA_HOME */
    bool preloads;        /* false for a program, which gets only what the loader finds */
    bool is_inherited;
    KF_ARRAY(kf_loaded) loaded; /* in step with the result's links; the first is the program */
    size_t followed;            /* how many of those have had their needs loaded */
    kf_linkage_result result;
} process;

void kf_linker_open(kf_linker *linker) {
    kf_library_cache_open(&linker->cache, NULL);
}

void kf_linker_close(kf_linker *linker) {
    kf_view_close(&linker->cache);
}

static void add(process *state, kf_link link, kf_loaded loaded) {
    const size_t count = state->loaded.count;
    link.path = loaded.path ? kf_compose(state->pool, "%s", loaded.path) : NULL;
    link.asset = link.path ? kf_asset_at(state->linker->inventory, link.path) : NULL;
    link.unused = link.unused && link.asset && link.unused->inode == link.asset->inode ? NULL : link.unused;
    link.is_inherited = state->is_inherited;
    KF_APPEND(state->pool, state->result.links, link);
    if (state->result.links.count > count)
        KF_APPEND(state->pool, state->loaded, loaded);
    if (state->loaded.count == count)
        kf_loaded_free(&loaded);
    state->result.links.count = state->loaded.count;
    state->result.missing_count += count && !link.path && !link.is_optional;
}

static bool is_settled(const process *state, const char *name) {
    for (size_t i = 0; i < state->loaded.count; i++) {
        const char *soname = state->loaded.items[i].soname;
        if (strcmp(state->result.links.items[i].name, name) == 0 || (soname && strcmp(soname, name) == 0))
            return true;
    }
    return kf_is_driver_library(name) || kf_list_matches("libpython3*", name) ||
           state->loaded.count >= KF_MAX_LIBRARIES;
}

/* Of the packages' files with this name, one that is there and belongs to a package in use, if there is one.
 */
static const kf_asset *asset_named(const process *state, const char *name, uint16_t machine) {
    const kf_packages *packages = &state->linker->inventory->packages;
    const kf_asset *best = NULL;
    int best_rank = 0;
    for (size_t p = 0; p < packages->count; p++)
        for (size_t a = 0; a < packages->items[p]->assets.count; a++) {
            const kf_asset *asset = packages->items[p]->assets.items[a];
            if (strcmp(kf_file_name(asset->path), name) != 0 || (asset->machine && asset->machine != machine))
                continue;
            const int rank = 1 + asset->exists + 2 * kf_packages_include(&state->used, asset->owner);
            if (rank > best_rank) {
                best = asset;
                best_rank = rank;
            }
        }
    return best;
}

static const char *running_copy(const process *state, const char *name) {
    const kf_words *running = &state->linker->running;
    for (size_t i = 0; i < running->count; i++) {
        const char *file = kf_file_name(running->items[i]);
        if (strncmp(file, name, strlen(name)) == 0 && (!file[strlen(name)] || file[strlen(name)] == '.'))
            return running->items[i];
    }
    return NULL;
}

/* The copy that Python code loads by its path; NULL when there is none. */
static const char *preloaded_copy(const process *state, kf_link *link, bool loader_has_one) {
    const kf_asset *asset = link->unused && link->unused->machine ? link->unused : NULL;
    const bool is_sought = state->has_pathfinder && kf_cuda_library_named(link->name);
    if (asset && (is_sought || kf_packages_include(&state->used, asset->owner))) {
        link->is_preloaded = !loader_has_one;
        return asset->path;
    }
    if (loader_has_one)
        return NULL;
    /* PyTorch loads cuDNN's front library, but not its parts. */
    link->is_borrowed = asset && kf_packages_include(&state->of_torch, asset->owner) &&
                        kf_is_vendor_package(asset->owner->name) &&
                        !kf_list_matches("libcudnn_*", link->name);
    if (link->is_borrowed)
        return asset->path;
    const char *home = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH");
    const char *folder = is_sought && home ? kf_compose(state->pool, "%s/lib64", home) : NULL;
    return folder && kf_exists_in(state->pool, folder, link->name)
               ? kf_compose(state->pool, "%s/%s", folder, link->name)
               : NULL;
}

static void load_name(process *state, size_t needer, kf_link link, bool wheels_first) {
    if (is_settled(state, link.name))
        return;
    link.name = kf_compose(state->pool, "%s", link.name);
    link.needed_by = state->result.links.items[needer].path;
    link.unused = asset_named(state, link.name, state->loaded.items[needer].machine);
    kf_loaded found;
    kf_library_find(&state->linker->cache, state->loaded.items, needer, link.name, &found, NULL);
    const char *instead = running_copy(state, link.name);
    if (!instead && state->preloads && (!found.path || found.route == KF_ROUTE_SYSTEM || wheels_first))
        instead = preloaded_copy(state, &link, found.path != NULL);
    if (instead && (!found.path || strcmp(instead, found.path) != 0)) {
        kf_loaded_free(&found);
        kf_loaded_read(instead, false, &found, NULL);
    }
    if (!link.unused && found.soname)
        link.unused = asset_named(state, found.soname, found.machine);
    found.loader = needer;
    link.variable = link.variable                      ? link.variable
                    : found.route == KF_ROUTE_VARIABLE ? "LD_LIBRARY_PATH"
                                                       : NULL;
    add(state, link, found);
}

/* The front library of cuDNN is small, and opens the others by name. */
static void open_cudnn_parts(process *state, size_t front) {
    const kf_link link = state->result.links.items[front];
    if (!link.path || !kf_list_matches("libcudnn.so.* libcudnn-*.so.*", link.name))
        return;
    const long major = kf_version_part(kf_library_version(link.name), 0);
    const char *parts = major == 8 ? "ops_infer cnn_infer" : major > 8 ? "graph ops cnn" : "";
    const char *text = kf_pool_read(state->pool, link.path, KF_MIB);
    if (!strstr(text, "cudnnCreate") && !strstr(text, "libcudnn_"))
        return;
    for (char part[KF_LISTED_WORD_SIZE]; kf_next_listed(&parts, part);)
        load_name(state, front, (kf_link){.name = kf_compose(state->pool, "libcudnn_%s.so.%ld", part, major)},
                  false);
    /* A build of cuDNN may leave its engines out, so each is needed only where a package lists it. */
    parts = major > 8 ? "engines_precompiled engines_runtime_compiled heuristic" : "";
    for (char part[KF_LISTED_WORD_SIZE]; kf_next_listed(&parts, part);) {
        const char *name = kf_compose(state->pool, "libcudnn_%s.so.%ld", part, major);
        const kf_asset *listed = asset_named(state, name, state->loaded.items[front].machine);
        if (listed && link.asset && listed->owner == link.asset->owner)
            load_name(state, front, (kf_link){.name = name}, false);
    }
}

/* Breadth first, as the loader goes. */
static void follow_needs(process *state) {
    for (; state->followed < state->loaded.count; state->followed++) {
        const size_t i = state->followed;
        const bool is_optional = state->result.links.items[i].is_optional;
        for (size_t n = 0; n < state->loaded.items[i].needed.count; n++)
            load_name(state, i,
                      (kf_link){.name = state->loaded.items[i].needed.items[n], .is_optional = is_optional},
                      false);
        open_cudnn_parts(state, i);
    }
}

/* Gives its place among the loaded files. */
static size_t load_entry(process *state, const kf_asset *entry) {
    for (size_t i = 0; i < state->loaded.count; i++) {
        const kf_asset *asset = state->result.links.items[i].asset;
        if (asset && asset->inode == entry->inode)
            return i;
    }
    kf_loaded loaded;
    kf_loaded_read(entry->path, entry->is_program, &loaded, NULL);
    const size_t place = state->loaded.count;
    add(state, (kf_link){.name = kf_file_name(entry->path), .unused = entry}, loaded);
    follow_needs(state);
    return place;
}

/* The name under which a framework opens a library. NULL unless its metadata shows that it uses one. */
static const char *name_to_open(const process *state, const kf_package *package, const char *stem,
                                int major) {
    const kf_cuda_library *library = kf_cuda_library_named(kf_compose(state->pool, "lib%s", stem));
    if (!library || major < KF_OLDEST_WHEEL_MAJOR || major > KF_NEWEST_WHEEL_MAJOR)
        return NULL;
    if (library->versions[0])
        return kf_compose(state->pool, "lib%s.so.%s", stem, library->versions[major - KF_OLDEST_WHEEL_MAJOR]);
    for (size_t u = 0; u < state->used.count; u++) {
        const kf_package *each = state->used.items[u];
        for (size_t r = 0; (each == package || each->host == package) && r < each->requirements.count; r++) {
            const kf_requirement *requirement = &each->requirements.items[r];
            const char *lowest = strchr(requirement->versions, '=');
            if (lowest && kf_is_wheel_of(requirement->name, library))
                return kf_compose(state->pool, "lib%s.so.%ld", stem,
                                  kf_version_part(lowest + strspn(lowest, "="), 0));
        }
    }
    return NULL;
}

static void open_by_name(process *state, const kf_package *package, size_t opener, const char *stems,
                         bool is_optional) {
    const int major = stems ? kf_cuda_major_opened_by(state->linker->inventory, package) : 0;
    for (char stem[KF_LISTED_WORD_SIZE]; opener < state->loaded.count && kf_next_listed(&stems, stem);) {
        const char *name = name_to_open(state, package, stem, major);
        if (name)
            load_name(state, opener, (kf_link){.name = name, .is_optional = is_optional},
                      package->framework->prefers_wheels);
        follow_needs(state);
    }
}

static void load_package(process *state, const kf_package *package, const kf_assets *entries) {
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < entries->count; i++) {
        const size_t place = load_entry(state, entries->items[i]);
        first = i ? first : place;
    }
    if (package->framework && first < state->loaded.count && state->loaded.items[first].machine) {
        open_by_name(state, package, first, package->framework->opens, false);
        open_by_name(state, package, first, package->framework->may_open, true);
    }
}

static void start(process *state, const kf_asset *entry) {
    kf_loaded program = {0};
    const char *path = entry->is_program ? entry->path : state->linker->python;
    if (path)
        kf_loaded_read(path, true, &program, NULL);
    /* Python's own libraries are there already. The C library stands in for them. */
    state->followed = !entry->is_program;
    if (!program.machine || program.machine != entry->machine) {
        kf_loaded_free(&program);
        program = (kf_loaded){.machine = entry->machine, .is_64 = true};
    }
    add(state, (kf_link){.name = entry->is_program ? kf_file_name(entry->path) : ""}, program);
    for (const char *list = getenv("LD_PRELOAD"); list && *(list += strspn(list, ": "));
         list += strcspn(list, ": "))
        load_name(state, 0,
                  (kf_link){.name = kf_pool_copy(state->pool, list, strcspn(list, ": ")),
                            .variable = "LD_PRELOAD",
                            .is_optional = true},
                  false);
    if (!entry->is_program)
        load_name(state, 0, (kf_link){.name = "libm.so.6", .is_optional = true}, false);
    follow_needs(state);
}

kf_linkage_result kf_link_files(kf_linker *linker, kf_package *package, const kf_assets *entries) {
    process state = {.linker = linker, .pool = linker->inventory->pool};
    if (!entries->count)
        return state.result;
    const kf_asset *entry = entries->items[0];
    for (size_t i = 1; i < entries->count; i++)
        entry = entries->items[i]->size >= entry->size ? entries->items[i] : entry;
    if (linker->inventory->is_windows)
        return kf_link_dlls(linker, package, entries, entry);
    state.result.entry = entry;
    state.used = kf_packages_used_by(linker->inventory, package);
    state.preloads = !entry->is_program;
    kf_package *torch = kf_package_named(linker->inventory, "torch");
    state.of_torch = torch ? kf_packages_used_by(linker->inventory, torch) : (kf_packages){0};
    for (size_t i = 0; i < package->requirements.count; i++)
        state.has_pathfinder |= package->requirements.items[i].installed &&
                                strcmp(package->requirements.items[i].name, "cuda_pathfinder") == 0;
    start(&state, entry);
    if (package->links_with) {
        const kf_assets base = kf_known_entries(linker->inventory, package->links_with);
        state.is_inherited = true;
        load_package(&state, package->links_with, &base);
        state.is_inherited = false;
    }
    load_package(&state, package, entries);
    if (!state.result.missing_count)
        kf_bind_symbols(linker, package, state.loaded.items, &state.result);
    for (size_t i = 0; i < state.loaded.count; i++)
        kf_loaded_free(&state.loaded.items[i]);
    return state.result;
}

bool kf_is_missing(const kf_linkage_result *linkage, const kf_link *link) {
    const uint16_t machine = linkage->entry->machine;
    const bool is_dll = kf_list_matches("*.dll *.pyd", link->name);
    const bool is_foreign =
        !is_dll && machine && (KF_ON_WINDOWS || kf_processor_of_machine(machine) != kf_this_host_processor());
    return !link->path && *link->name && (!is_foreign || link->unused || kf_cuda_library_named(link->name));
}
