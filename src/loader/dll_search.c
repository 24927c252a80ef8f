/* Windows searches the folder of the file that is loaded, then the program's and System32, and then PATH. */
#include "loader/search.h"

kf_words kf_windows_folders(kf_pool *pool, const kf_system *system, const char *variable, const char *below) {
    kf_words folders = kf_pool_split(pool, KF_ON_WINDOWS ? kf_variable(system, variable) : NULL, ";\"");
    for (size_t i = 0; i < folders.count; i++)
        folders.items[i] = kf_compose(pool, "%s%s", folders.items[i], below);
    return folders;
}

kf_dll_folders kf_usual_dll_folders(kf_pool *pool, const kf_system *system, const char *path) {
    return (kf_dll_folders){kf_pool_folder(pool, path),
                            kf_windows_folders(pool, system, "SystemRoot", "/System32"),
                            kf_windows_folders(pool, system, "PATH", ""), true};
}

void kf_search_for_dll(kf_process *process, kf_loaded *wanted) {
    kf_dll_folders *folders = &process->dlls;
    kf_search_try_in(process, wanted, &(kf_words){&folders->own, 1, 1}, KF_ROUTE_OWN_PATH);
    kf_search_try_in(process, wanted, &folders->usual, KF_ROUTE_SYSTEM);
    kf_loaded with_path = *wanted;
    kf_search_try_in(process, &with_path, &folders->path, KF_ROUTE_VARIABLE);
    if (folders->searches_path)
        *wanted = with_path;
    else if (!wanted->file)
        wanted->passed_over = with_path.path;
}
