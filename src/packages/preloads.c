/* What frameworks add to the loader's search: they load NVIDIA's wheels by their paths, and open further
 * libraries by name. */
#include "packages/linking.h"

#include "base/limits.h"
#include "loader/gpu_libraries.h"
#include "packages/version.h"

#include <string.h>
#include <strings.h>

static bool is_windows(const kf_linking *state) {
    return state->linker->inventory->is_windows;
}

/* Of the packages' files with this name, one that is there and belongs to a package in use, if there is one.
 */
static const kf_asset *asset_named(const kf_linking *state, const char *name) {
    const uint16_t machine = state->process.loaded.items[0].file->machine;
    const kf_asset *best = NULL;
    int best_rank = 1;
    const kf_asset *asset = kf_map_get(&state->linker->inventory->assets_by_name, name);
    for (int seen = 0; asset && seen < KF_MOST_NAMESAKES; asset = asset->same_name, seen++) {
        const bool is_used = kf_packages_include(&state->used, asset->owner);
        /* Many wheels for Windows bundle the same few DLLs of Microsoft's. */
        if ((asset->machine && asset->machine != machine) ||
            (is_windows(state) && !is_used && !kf_vendor_of_library(name)))
            continue;
        const int rank = 1 + asset->exists + !!asset->machine + 4 * is_used;
        if (rank >= best_rank) {
            best = asset;
            best_rank = rank;
        }
    }
    return best;
}

static const char *running_copy(const kf_linking *state, const char *name) {
    const kf_words *running = &state->linker->running;
    for (size_t i = 0; i < running->count; i++) {
        const char *file = kf_file_name(running->items[i]);
        if (strncasecmp(file, name, strlen(name)) == 0 && (!file[strlen(name)] || file[strlen(name)] == '.'))
            return running->items[i];
    }
    return NULL;
}

/* NVIDIA's helper looks in every wheel, and in CUDA_HOME. */
static bool has_pathfinder(const kf_package *package) {
    for (size_t i = 0; i < package->requirements.count; i++)
        if (package->requirements.items[i].installed &&
            strcmp(package->requirements.items[i].name, "cuda_pathfinder") == 0)
            return true;
    return false;
}

/* The copy that Python code loads by its path; NULL when there is none. */
static const char *preloaded_copy(const kf_linking *state, kf_link *link, bool loader_has_one) {
    const kf_asset *asset = link->unused && link->unused->machine ? link->unused : NULL;
    const bool is_sought = kf_cuda_library_named(link->name) && has_pathfinder(state->package);
    if (asset && (is_sought || kf_packages_include(&state->used, asset->owner))) {
        link->is_preloaded = !loader_has_one;
        return asset->path;
    }
    if (loader_has_one)
        return NULL;
    /* PyTorch loads cuDNN's front library, but not its parts. */
    link->is_borrowed = asset && kf_packages_include(&state->of_torch, asset->owner) &&
                        asset->owner->is_vendor && !kf_list_matches("libcudnn_*", link->name);
    if (link->is_borrowed)
        return asset->path;
    const kf_system *system = &state->process.loader->system;
    const char *home = kf_variable(system, kf_variable(system, "CUDA_HOME") ? "CUDA_HOME" : "CUDA_PATH");
    const char *path = is_sought && home ? kf_compose(state->pool, "%s/lib64/%s", home, link->name) : NULL;
    return path && kf_tree_has(system->tree, path) ? path : NULL;
}

/* A package is trusted to add its own folders, and those of the packages that it requires. */
static const char *added_dll(const kf_linking *state, kf_link *link) {
    if (!link->unused || !link->unused->machine || !kf_packages_include(&state->used, link->unused->owner))
        return NULL;
    link->is_preloaded = link->unused->owner->is_vendor;
    return link->unused->path;
}

void kf_consider_preloads(void *linking, kf_loaded *found) {
    const kf_linking *state = linking;
    kf_link *link = found->note = kf_pool_allocate(state->pool, sizeof *link);
    *link = (kf_link){found->name, .unused = asset_named(state, found->name),
                      .is_inherited = state->is_inherited};
    const char *instead = running_copy(state, found->name);
    if (!instead && is_windows(state) && (!found->file || found->route != KF_ROUTE_OWN_PATH))
        instead = added_dll(state, link);
    else if (!instead && !is_windows(state) && !state->is_program &&
             (!found->file || found->route == KF_ROUTE_SYSTEM || state->prefers_wheels))
        instead = preloaded_copy(state, link, found->file != NULL);
    kf_host_file *file = instead ? kf_loader_read(state->process.loader, instead) : found->file;
    if (file != found->file) {
        found->path = instead;
        found->file = file;
        found->route = found->route == KF_ROUTE_PRELOAD ? found->route : KF_ROUTE_OWN_PATH;
        found->passed_over = NULL;
    }
    if (!link->unused && file && file->soname)
        link->unused = asset_named(state, file->soname);
}

/* A front library, as cuDNN has one, is small and opens the others by name. */
void kf_open_parts(void *linking, size_t index) {
    kf_linking *state = linking;
    const kf_loaded loaded = state->process.loaded.items[index];
    const kf_front_library *front = kf_front_library_named(loaded.name);
    const char *text =
        front ? kf_tree_peek(state->pool, state->process.loader->system.tree, loaded.path, KF_MIB) : "";
    if (!front ||
        (!strstr(text, front->mark) && !strstr(text, kf_compose(state->pool, "lib%s_", front->stem))))
        return;
    const long major = kf_version_part(kf_library_version(loaded.name), 0);
    const kf_asset *asset = kf_asset_of(state->linker->inventory, loaded.file);
    for (int if_listed = 0; if_listed < 2; if_listed++) {
        const char *parts = if_listed ? front->if_listed : front->needed;
        for (char part[KF_LISTED_WORD_SIZE]; kf_next_listed(&parts, part);) {
            const char *name = kf_compose(state->pool, "lib%s_%s.so.%ld", front->stem, part, major);
            const kf_asset *listed = asset_named(state, name);
            if (!if_listed || (listed && asset && listed->owner == asset->owner))
                kf_process_open_name(&state->process, index, name, false);
        }
    }
}

/* The name under which a framework opens a library. NULL unless its metadata shows that it uses one. */
static const char *name_to_open(const kf_linking *state, const kf_package *package, const char *stem,
                                int major) {
    if (is_windows(state))
        return kf_cuda_dll_name(state->pool, stem, major);
    const kf_cuda_library *library = kf_cuda_library_named(kf_compose(state->pool, "lib%s", stem));
    if (!library || major < KF_OLDEST_WHEEL_MAJOR || major > KF_NEWEST_WHEEL_MAJOR)
        return NULL;
    if (library->versions[0])
        return kf_compose(state->pool, "lib%s.so.%s", stem, library->versions[major - KF_OLDEST_WHEEL_MAJOR]);
    for (size_t p = 0; p <= package->parts.count; p++) {
        const kf_package *each = p ? package->parts.items[p - 1] : package;
        for (size_t r = 0; r < each->requirements.count; r++) {
            const kf_requirement *requirement = &each->requirements.items[r];
            const char *lowest = strchr(requirement->versions, '=');
            if (lowest && kf_is_wheel_of(requirement->name, library))
                return kf_compose(state->pool, "lib%s.so.%ld", stem,
                                  kf_version_part(lowest + strspn(lowest, "="), 0));
        }
    }
    return NULL;
}

void kf_open_by_name(kf_linking *state, const kf_package *package, size_t opener) {
    const kf_framework *framework = package->framework;
    const int major = kf_cuda_major_opened_by(package);
    state->process.dlls.searches_path = true;
    state->prefers_wheels = framework->prefers_wheels;
    for (int is_optional = 0; is_optional < 2; is_optional++) {
        const char *stems = is_optional ? framework->may_open : framework->opens;
        for (char stem[KF_LISTED_WORD_SIZE]; kf_next_listed(&stems, stem);) {
            const char *name = name_to_open(state, package, stem, major);
            if (name)
                kf_process_open_name(&state->process, opener, name, is_optional);
        }
    }
    state->prefers_wheels = false;
}
