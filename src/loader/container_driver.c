#include "loader/container_driver.h"

#include "loader/compat_note.h"
#include "loader/search.h"

/* The toolkit mounts the node's libraries in one of these, over any file of the same name. */
#define SYSTEM_FOLDERS "/usr/lib/*-linux-gnu /lib/*-linux-gnu /usr/lib64 /lib64 /usr/local/nvidia/lib*"

static bool find_in(kf_pool *pool, const kf_tree *tree, kf_words folders, kf_own_driver *driver) {
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = kf_tidy_path((char *)kf_pool_string(pool, folders.items[i]));
        const char *path = kf_pool_join(pool, folder, "libcuda.so.1");
        if (kf_list_matches(SYSTEM_FOLDERS, folder) && !kf_list_matches("/usr/local/*", folder))
            return true;
        /* An empty file is what an earlier container's mount has left. */
        if (kf_list_matches(SYSTEM_FOLDERS, folder) || !kf_tree_stat(tree, path).size)
            continue;
        driver->path = kf_tree_real_path(pool, tree, path);
        driver->folder = folders.items[i];
        return true;
    }
    return false;
}

kf_own_driver kf_own_driver_of(kf_pool *pool, const kf_system *root) {
    kf_own_driver driver = {0};
    driver.is_by_variable =
        find_in(pool, root->tree, kf_pool_split(pool, kf_variable(root, "LD_LIBRARY_PATH"), ":;"), &driver);
    if (!driver.is_by_variable)
        find_in(pool, root->tree, kf_configured_folders(pool, root), &driver);
    const kf_words offered = kf_tree_glob(pool, root->tree, "/usr/local/cuda/compat", "libcuda.so.*.*");
    if (!driver.path && offered.count == 1)
        driver.path = kf_tree_real_path(pool, root->tree, offered.items[0]);
    kf_source source;
    if (driver.path && kf_tree_open(root->tree, driver.path, &source, NULL) == KF_OK) {
        kf_cuda_compat_read(kf_range_of(&source), &driver.compat, NULL);
        kf_source_close(&source);
    }
    return driver;
}
