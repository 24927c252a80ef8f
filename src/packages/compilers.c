#include "packages/compilers.h"

#include "formats/elf.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

#define PTXAS "ptxas" KF_PROGRAM_SUFFIX
#define BANNER "Cuda compilation tools, release "

static int version_in(kf_range range) {
    kf_window window = {.range = range};
    int version = 0;
    for (uint64_t offset = 0; !version && offset < range.size; offset++) {
        char number[16];
        if (kf_window_find(&window, &offset, BANNER, strlen(BANNER), NULL) != KF_OK || offset == range.size ||
            kf_read_string(range, offset + strlen(BANNER), number, sizeof number, NULL) != KF_OK)
            break;
        const char *rest = number;
        int major;
        int minor;
        if (kf_skip_number(&rest, &major) && kf_skip_word(&rest, ".") && kf_skip_number(&rest, &minor))
            version = major * 1000 + minor * 10;
    }
    kf_window_close(&window);
    return version;
}

int kf_compiler_version(const char *path) {
    kf_source source;
    if (kf_source_open(path, &source, NULL) != KF_OK)
        return 0;
    kf_range range = kf_range_of(&source);
    kf_elf elf;
    const kf_elf_section *constants =
        kf_elf_open(range, &elf, NULL) == KF_OK ? kf_elf_find_section(&elf, ".rodata") : NULL;
    if (constants)
        kf_slice(range, constants->offset, constants->size, "its constants", &range, NULL);
    kf_elf_close(&elf);
    const int version = version_in(range);
    kf_source_close(&source);
    return version;
}

static void add_all(kf_pool *pool, kf_words *all, kf_words more) {
    for (size_t i = 0; i < more.count; i++)
        kf_pool_add_once(pool, all, more.items[i]);
}

kf_words kf_ptxas_of_nvidia_wheels(kf_pool *pool, const char *site) {
    return kf_pool_glob(pool, site, "nvidia/*/bin/" PTXAS);
}

kf_words kf_ptxas_of_triton(kf_pool *pool, const char *site) {
    const kf_words current = kf_pool_glob(pool, site, "triton/backends/nvidia/bin/ptxas*");
    return current.count ? current : kf_pool_glob(pool, site, "triton/third_party/cuda/bin/" PTXAS);
}

kf_words kf_ptxas_of_toolkits(kf_pool *pool) {
    static const char *const homes[] = {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"};
    kf_words all = {0};
    for (size_t i = 0; i < KF_COUNT(homes); i++) {
        const char *home = getenv(homes[i]);
        if (home && *home)
            add_all(pool, &all, kf_pool_glob(pool, home, "bin/" PTXAS));
    }
    for (const char *list = getenv("PATH"); list && *(list += strspn(list, KF_FOLDER_SEPARATOR));
         list += strcspn(list, KF_FOLDER_SEPARATOR))
        add_all(pool, &all,
                kf_pool_glob(pool, kf_pool_copy(pool, list, strcspn(list, KF_FOLDER_SEPARATOR)), PTXAS));
    add_all(pool, &all, kf_pool_glob(pool, "/usr/local", "cuda*/bin/" PTXAS));
    return all;
}

kf_words kf_ptxas_everywhere(kf_pool *pool, const char *prefix) {
    kf_words all = kf_ptxas_of_toolkits(pool);
    prefix = prefix ? prefix : getenv("VIRTUAL_ENV");
    prefix = prefix ? prefix : getenv("CONDA_PREFIX");
    if (!prefix || !*prefix)
        return all;
    add_all(pool, &all, kf_pool_glob(pool, prefix, "bin/" PTXAS));
    kf_words sites = kf_pool_glob(pool, prefix, "lib/python*/site-packages");
    sites = sites.count ? sites : kf_pool_glob(pool, prefix, "Lib/site-packages");
    for (size_t i = 0; i < sites.count; i++) {
        add_all(pool, &all, kf_ptxas_of_nvidia_wheels(pool, sites.items[i]));
        add_all(pool, &all, kf_ptxas_of_triton(pool, sites.items[i]));
    }
    return all;
}
