/* Since 3.8, Python leaves PATH out when it imports an extension on Windows, and searches instead the folders
 * given to os.add_dll_directory. */
#include "packages/linking.h"

#include "base/limits.h"

#include <string.h>

/* What a package's Python code does before it loads its DLLs is seen only by these words in it. */
static bool code_mentions(const kf_tree *tree, const kf_package *package, const kf_asset *entry,
                          const char *words) {
    kf_pool scratch = {0};
    bool mentions = false;
    for (const char *folder = kf_pool_folder(&scratch, entry->path);
         !mentions && package->metadata && strlen(folder) > strlen(package->site);
         folder = kf_pool_folder(&scratch, folder)) {
        const kf_words sources = kf_tree_glob(&scratch, tree, folder, "*.py");
        for (size_t i = 0; !mentions && i < sources.count; i++)
            mentions = strstr(kf_tree_peek(&scratch, tree, sources.items[i], KF_MIB), words);
    }
    kf_pool_free(&scratch);
    return mentions;
}

/* A venv's python.exe only starts the real one. conda's Python adds Library/bin. */
static kf_words folders_of_python(kf_pool *pool, const kf_tree *tree, const char *python) {
    kf_words folders = {0};
    const char *folder = kf_pool_folder(pool, python);
    const char *home = kf_venv_setting(pool, tree, kf_pool_folder(pool, folder), "home");
    if (home)
        KF_APPEND(pool, folders, kf_pool_join(pool, kf_pool_folder(pool, folder), "Library/bin"));
    KF_APPEND(pool, folders, home ? home : folder);
    KF_APPEND(pool, folders, kf_pool_join(pool, home ? home : folder, "Library/bin"));
    return folders;
}

static void add_all(kf_pool *pool, kf_words *folders, kf_words more) {
    for (size_t i = 0; i < more.count; i++)
        KF_APPEND(pool, *folders, more.items[i]);
}

kf_dll_folders kf_dll_folders_for(const kf_linking *state, const kf_package *package, const kf_asset *entry) {
    kf_pool *pool = state->pool;
    const kf_system *system = &state->process.loader->system;
    kf_dll_folders folders = kf_usual_dll_folders(pool, system, entry->path);
    if (state->linker->python && !entry->is_program) {
        const kf_words of_windows = folders.usual;
        folders.usual = folders_of_python(pool, system->tree, state->linker->python);
        add_all(pool, &folders.usual, of_windows);
    }
    const bool adds_folders = code_mentions(system->tree, package, entry, "add_dll_directory") ||
                              (package->framework && package->framework->prefers_wheels);
    if (adds_folders) {
        add_all(pool, &folders.path, kf_windows_folders(pool, system, "CUDA_PATH", "/bin"));
        add_all(pool, &folders.path, kf_windows_folders(pool, system, "CUDA_PATH", "/bin/x64"));
        add_all(pool, &folders.path, kf_windows_folders(pool, system, "HIP_PATH", "/bin"));
    }
    /* A DLL may be opened by a call that does search PATH. */
    folders.searches_path = adds_folders || !kf_list_matches("*.pyd", entry->path);
    return folders;
}
