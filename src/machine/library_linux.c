#include "machine/library.h"

#ifndef _WIN32

#include "base/array.h"
#include "base/words.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOWEST_DRIVER_NUMBER = 100 }; /* WSL2 and Jetson name the file libcuda.so.1.1 */

static const char *const file_names[] = {
    [KF_LIBRARY_CUDA] = "libcuda.so.1",
    [KF_LIBRARY_CUDA_LINK_NAME] = "libcuda.so",
    [KF_LIBRARY_NVML] = "libnvidia-ml.so.1",
};

static const char *const driver_folders[] = {
    "/usr/lib/wsl/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia", /* JetPack 6 and later */
    "/usr/lib/aarch64-linux-gnu/tegra",
};

/* ThreadSanitizer cannot see the loader's own lock, so it is shown one. Other builds must not take it: a
 * probe from a library's constructor already holds the loader's, and could deadlock. */
static void *open_file(const char *file) {
#ifdef __SANITIZE_THREAD__
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
#endif
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
#ifdef __SANITIZE_THREAD__
    pthread_mutex_unlock(&lock);
#endif
    return handle;
}

static void load(kf_library *library, const char *file) {
    library->handle = open_file(file);
    const char *words = library->handle ? NULL : dlerror();
    /* The loader starts with the bare name when it found no file, and else with the file at fault. */
    if (words && (file[0] == '/' || strncmp(words, file, strlen(file)) != 0))
        snprintf(library->failure, sizeof library->failure, "%s", words);
}

static void identify(kf_library *library) {
    struct link_map *map = NULL;
    if (dlinfo(library->handle, RTLD_DI_LINKMAP, &map) != 0)
        return;
    snprintf(library->path, sizeof library->path, "%s", map->l_name);
    char real[PATH_MAX];
    const char *suffix = realpath(map->l_name, real) ? strstr(strrchr(real, '/'), ".so.") : NULL;
    kf_dotted number;
    if (suffix && kf_dotted_parse(suffix + 4, &number) && number.parts[0] >= LOWEST_DRIVER_NUMBER)
        snprintf(library->version, sizeof library->version, "%s", suffix + 4);
}

bool kf_library_open(kf_library *library, kf_library_name name, const char *root) {
    *library = (kf_library){0};
    load(library, file_names[name]);
    for (size_t i = 0; !library->handle && !library->failure[0] && i < KF_COUNT(driver_folders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s/%s", root, driver_folders[i], file_names[name]);
        library->off_search_path = access(path, F_OK) == 0;
        if (library->off_search_path)
            load(library, path);
    }
    if (library->handle)
        identify(library);
    return library->handle != NULL;
}

void *kf_library_symbol(const kf_library *library, const char *name) {
    return dlsym(library->handle, name);
}

/* libcuda asks the loader for this one name, and does not look in its own folder. RTLD_NOLOAD searches as
 * usual, and reports an error only when it finds no good file. */
bool kf_library_has_jit_compiler(void) {
    (void)dlerror();
    void *handle = dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return handle || !dlerror();
}

#endif
