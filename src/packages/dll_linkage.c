/* Follows the search for DLLs. A program searches its own folder, System32 and PATH. Since 3.8, Python leaves
 * PATH out when it imports an extension, and searches instead the folders given to os.add_dll_directory. */
#include "packages/linkage.h"

#include "base/limits.h"
#include "loader/gpu_libraries.h"
#include "packages/dll.h"
#include "packages/prefix.h"
#include "packages/windows_prefix.h"

#include <string.h>
#include <strings.h>

typedef struct process {
    kf_linker *linker;
    kf_pool *pool;
    kf_packages used;
    kf_words folders;   /* those before PATH, in order */
    kf_words path;      /* PATH, and the toolkit's folders if the package adds them */
    bool searches_path; /* for what the current entry imports */
    bool is_inherited;
    KF_ARRAY(const kf_asset *) loaded; /* in step with the links; NULL for one that is missing */
    size_t followed;
    kf_linkage_result result;
} process;

/* What a package's Python code does before it loads its DLLs is seen only by these words in it. */
static bool code_mentions(const kf_package *package, const kf_asset *entry, const char *words) {
    kf_pool scratch = {0};
    bool mentions = false;
    for (const char *folder = kf_pool_folder(&scratch, entry->path);
         !mentions && package->metadata && strlen(folder) > strlen(package->site);
         folder = kf_pool_folder(&scratch, folder)) {
        const kf_words sources = kf_pool_glob(&scratch, folder, "*.py");
        for (size_t i = 0; !mentions && i < sources.count; i++)
            mentions = strstr(kf_pool_read(&scratch, sources.items[i], KF_MIB), words);
    }
    kf_pool_free(&scratch);
    return mentions;
}

static void add_folders_of_python(process *state, const char *python) {
    kf_pool *pool = state->pool;
    const char *folder = kf_pool_folder(pool, python);
    /* A venv's python.exe only starts the real one, which is in the folder that pyvenv.cfg calls home. */
    const char *home =
        strstr(kf_pool_read(pool, kf_compose(pool, "%s/../pyvenv.cfg", folder), KF_MIB / 16), "home = ");
    if (home) {
        KF_APPEND(pool, state->folders, kf_compose(pool, "%s/Library/bin", kf_pool_folder(pool, folder)));
        home += strlen("home = ");
        folder = kf_pool_copy(pool, home, strcspn(home, "\r\n"));
    }
    KF_APPEND(pool, state->folders, folder);
    KF_APPEND(pool, state->folders, kf_compose(pool, "%s/Library/bin", folder)); /* conda's Python adds it */
}

static void add_below(kf_pool *pool, const char *variable, const char *below, kf_words *folders) {
    const kf_words roots = kf_windows_list(pool, variable);
    for (size_t i = 0; i < roots.count; i++)
        KF_APPEND(pool, *folders, kf_compose(pool, "%s/%s", roots.items[i], below));
}

static void choose_folders(process *state, const kf_package *package, const kf_asset *entry) {
    kf_pool *pool = state->pool;
    state->folders = (kf_words){0};
    KF_APPEND(pool, state->folders, kf_pool_folder(pool, entry->path));
    if (state->linker->python && !entry->is_program)
        add_folders_of_python(state, state->linker->python);
    add_below(pool, "SystemRoot", "System32", &state->folders);
    state->path = kf_windows_list(pool, "PATH");
    const bool adds_folders = code_mentions(package, entry, "add_dll_directory") ||
                              (package->framework && package->framework->prefers_wheels);
    if (adds_folders) {
        add_below(pool, "CUDA_PATH", "bin", &state->path);
        add_below(pool, "CUDA_PATH", "bin/x64", &state->path);
        add_below(pool, "HIP_PATH", "bin", &state->path);
    }
    /* A DLL may be opened by a call that does search PATH. */
    state->searches_path = adds_folders || !kf_list_matches("*.pyd", entry->path);
}

static const kf_asset *file_at(const process *state, const char *path) {
    const kf_asset *owned = kf_asset_at(state->linker->inventory, path);
    kf_asset *other = owned ? NULL : kf_pool_allocate(state->pool, sizeof *other);
    if (other) {
        other->path = path;
        kf_dll_read(state->pool, other);
    }
    return owned ? owned : other;
}

/* The loader passes over a DLL for another processor. */
static const kf_asset *find_in(const process *state, const kf_words *folders, const char *name) {
    for (size_t i = 0; i < folders->count; i++) {
        const kf_asset *file = file_at(state, kf_compose(state->pool, "%s/%s", folders->items[i], name));
        if (file && file->machine && file->machine == state->result.entry->machine)
            return file;
    }
    return NULL;
}

/* Of the packages' files with this name, one that is there and belongs to a package in use, if there is one.
 */
static const kf_asset *asset_named(const process *state, const char *name) {
    const kf_assets *assets = &state->linker->inventory->assets;
    const kf_asset *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < assets->count; i++) {
        const kf_asset *asset = assets->items[i];
        if (strcasecmp(kf_file_name(asset->path), name) != 0)
            continue;
        const bool is_used = kf_packages_include(&state->used, asset->owner);
        const int rank = (is_used || kf_vendor_of_library(name)) * (1 + !!asset->machine + 2 * is_used);
        if (rank > best_rank || (rank && rank == best_rank && strcmp(asset->path, best->path) < 0)) {
            best = asset;
            best_rank = rank;
        }
    }
    return best;
}

static void add(process *state, kf_link link, const kf_asset *file) {
    link.path = file ? file->path : NULL;
    link.asset = file && file->owner ? file : NULL;
    link.unused = link.unused == file && file && file->machine ? NULL : link.unused;
    link.is_inherited = state->is_inherited;
    KF_APPEND(state->pool, state->result.links, link);
    KF_APPEND(state->pool, state->loaded, file);
    state->result.missing_count += !file && !link.is_optional;
}

static size_t place_of(const process *state, const char *name) {
    size_t i = 0;
    while (i < state->result.links.count && strcmp(state->result.links.items[i].name, name) != 0)
        i++;
    return i;
}

static const kf_asset *running_copy(const process *state, const char *name) {
    const kf_words *running = &state->linker->running;
    for (size_t i = 0; i < running->count; i++)
        if (strcasecmp(kf_file_name(running->items[i]), name) == 0)
            return file_at(state, running->items[i]);
    return NULL;
}

static void load_name(process *state, const char *needed_by, kf_link link, bool searches_path) {
    /* The first kinds are names that Windows maps to its own DLLs. */
    if (place_of(state, link.name) < state->loaded.count || state->loaded.count >= KF_MAX_LIBRARIES ||
        kf_list_matches("api-ms-* ext-ms-* python3*.dll", link.name) || kf_is_driver_library(link.name))
        return;
    link.needed_by = needed_by;
    link.unused = asset_named(state, link.name);
    const kf_asset *file = running_copy(state, link.name);
    /* A package is trusted to add its own folders, and those of the packages that it requires. */
    const bool is_added =
        link.unused && link.unused->machine && kf_packages_include(&state->used, link.unused->owner);
    file = file ? file : find_in(state, &(kf_words){state->folders.items, 1, 1}, link.name);
    link.is_preloaded = !file && is_added && kf_is_vendor_package(link.unused->owner->name);
    file = file ? file : is_added ? link.unused : find_in(state, &state->folders, link.name);
    const kf_asset *on_path = file ? NULL : find_in(state, &state->path, link.name);
    file = file ? file : searches_path ? on_path : NULL;
    link.passed_over = on_path && !file ? on_path->path : NULL;
    /* On another system, what Windows has is not known. */
    if (file || KF_ON_WINDOWS || link.unused || kf_cuda_library_named(link.name) ||
        kf_list_matches("c10*.dll torch_*.dll", link.name))
        add(state, link, file);
}

/* What the DLLs of Windows import is their own affair. */
static void follow_needs(process *state) {
    for (; state->followed < state->loaded.count; state->followed++) {
        const kf_asset *file = state->loaded.items[state->followed];
        const kf_link link = state->result.links.items[state->followed];
        for (size_t n = 0; file && (file->owner || kf_vendor_of_library(link.name)) && n < file->needed.count;
             n++)
            load_name(state, file->path,
                      (kf_link){.name = file->needed.items[n], .is_optional = link.is_optional},
                      state->searches_path);
    }
}

/* Code that opens a library by its name has PATH searched. */
static void open_by_name(process *state, const kf_package *package, const char *stems, bool is_optional) {
    const int major = stems ? kf_cuda_major_opened_by(state->linker->inventory, package) : 0;
    state->searches_path = true;
    for (char stem[KF_LISTED_WORD_SIZE]; kf_next_listed(&stems, stem); follow_needs(state)) {
        const char *name = kf_cuda_dll_name(state->pool, stem, major);
        if (name)
            load_name(state, NULL, (kf_link){.name = name, .is_optional = is_optional}, true);
    }
}

static void load_package(process *state, const kf_package *package, const kf_assets *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        const kf_asset *entry = entries->items[i];
        const char *name = kf_small_letters(state->pool, kf_file_name(entry->path));
        choose_folders(state, package, entry);
        /* Extensions of several packages share names such as _C.pyd. */
        if (place_of(state, name) == state->loaded.count || kf_list_matches("*.pyd", name))
            add(state, (kf_link){.name = name, .unused = entry}, entry->exists ? entry : NULL);
        follow_needs(state);
    }
    if (package->framework && entries->count && entries->items[0]->machine) {
        open_by_name(state, package, package->framework->opens, false);
        open_by_name(state, package, package->framework->may_open, true);
    }
}

/* One package's files are taken to suit each other. */
static void bind_imports(process *state) {
    kf_linkage_result *result = &state->result;
    for (size_t i = 0; i < result->links.count; i++) {
        const kf_link *link = &result->links.items[i];
        for (size_t n = 0;
             link->asset && !link->is_inherited && !link->is_optional && n < link->asset->needed.count; n++) {
            const size_t place = place_of(state, link->asset->needed.items[n]);
            const kf_asset *provider = place < state->loaded.count ? state->loaded.items[place] : NULL;
            if (!provider || !provider->machine || provider->owner == link->asset->owner ||
                (!provider->owner && !kf_vendor_of_library(provider->soname)))
                continue;
            const char *lacking = kf_dll_lacking_import(state->pool, link->asset, provider);
            if (lacking && result->unbound_count++ == 0)
                result->unbound = (kf_unbound){{.name = lacking}, link, &result->links.items[place]};
        }
    }
}

kf_linkage_result kf_link_dlls(kf_linker *linker, kf_package *package, const kf_assets *entries,
                               const kf_asset *largest) {
    process state = {linker, linker->inventory->pool,
                     .used = kf_packages_used_by(linker->inventory, package)};
    state.result.entry = largest;
    if (package->links_with) {
        const kf_assets base = kf_known_entries(linker->inventory, package->links_with);
        state.is_inherited = true;
        load_package(&state, package->links_with, &base);
        state.is_inherited = false;
    }
    load_package(&state, package, entries);
    if (!state.result.missing_count)
        bind_imports(&state);
    return state.result;
}
