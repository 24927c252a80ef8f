#include "rewrite/repair/toolchain.h"

#include "packages/compilers.h"
#include "rewrite/system.h"
#include "support/process.h"
#include "target/versions.h"

#include <stdlib.h>

typedef struct search {
    kf_pool *pool;
    kf_words wheels, conda;
} search;

static void add_all(kf_pool *pool, kf_words *list, kf_words more) {
    for (size_t i = 0; i < more.count; i++)
        kf_pool_add_once(pool, list, more.items[i]);
}

static void search_prefix(search *state, const char *prefix) {
    if (!prefix || !*prefix)
        return;
    const kf_words sites = kf_pool_glob(state->pool, prefix, KF_SITE_PACKAGES);
    for (size_t i = 0; i < sites.count; i++)
        add_all(state->pool, &state->wheels, kf_ptxas_of_nvidia_wheels(state->pool, sites.items[i]));
    add_all(state->pool, &state->conda,
            kf_pool_glob(state->pool, prefix, KF_ON_WINDOWS ? "Library/bin/ptxas.exe" : "bin/ptxas"));
}

/* Only an installed environment counts. An unpacked wheel may hold a ptxas too, and that is never run. */
static void search_above(search *state, const char *path) {
    kf_pool *pool = state->pool;
    char *resolved;
    if (kf_resolve_path(path, &resolved, NULL) != KF_OK)
        return;
    for (const char *folder = resolved; strlen(folder) > 1; folder = kf_pool_folder(pool, folder)) {
        const char *name = kf_file_name(folder);
        if (strcmp(name, "site-packages") == 0 || strcmp(name, "dist-packages") == 0)
            add_all(pool, &state->wheels, kf_ptxas_of_nvidia_wheels(pool, folder));
        if (kf_pool_glob(pool, folder, "pyvenv.cfg").count || kf_pool_glob(pool, folder, "conda-meta").count)
            search_prefix(state, folder);
    }
    free(resolved);
}

/* For a script, whose file states no version. */
static int ask_version(kf_pool *pool, const char *ptxas) {
    kf_text answer = {0};
    kf_run_program((const char *[]){ptxas, "--version", NULL}, true, &answer, NULL, NULL);
    const char *release = strstr(kf_pool_take(pool, &answer), "release ");
    int version = 0;
    if (release)
        kf_toolkit_parse(kf_pool_copy(pool, release + 8, strcspn(release + 8, ",\n")), &version, NULL);
    return version;
}

static void add_toolchain(kf_pool *pool, const char *ptxas, kf_toolchains *found) {
    kf_source source;
    if (kf_source_open(ptxas, &source, NULL) != KF_OK)
        return;
    kf_toolchain toolchain = {.ptxas = ptxas, .version = kf_compiler_version(ptxas), .size = source.size};
    kf_source_close(&source);
    toolchain.version = toolchain.version ? toolchain.version : ask_version(pool, ptxas);
    const kf_words beside = kf_pool_glob(pool, kf_pool_folder(pool, ptxas), "nvlink" KF_PROGRAM_SUFFIX);
    toolchain.nvlink = beside.count ? beside.items[0] : NULL;
    if (toolchain.version)
        KF_APPEND(pool, found->all, toolchain);
}

kf_status kf_find_toolchains(kf_pool *pool, const kf_rewrite_options *options, kf_toolchains *found,
                             kf_error *error) {
    *found = (kf_toolchains){0};
    if (options->ptxas) {
        add_toolchain(pool, kf_compose(pool, "%s%s", strchr(options->ptxas, '/') ? "" : "./", options->ptxas),
                      found);
        if (!found->all.count)
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s is no ptxas that can be run", options->ptxas);
        return KF_OK;
    }
    search state = {.pool = pool};
    char own[PATH_MAX];
    for (size_t i = 0; i < options->paths.count; i++)
        search_above(&state, options->paths.items[i]);
    search_prefix(&state, getenv("VIRTUAL_ENV"));
    search_prefix(&state, getenv("CONDA_PREFIX"));
    if (kf_own_program(own))
        search_above(&state, own);
    add_all(pool, &state.wheels, state.conda);
    add_all(pool, &state.wheels, kf_ptxas_of_toolkits(pool));
    for (size_t i = 0; i < state.wheels.count; i++)
        add_toolchain(pool, state.wheels.items[i], found);
    return KF_OK;
}

/* NVIDIA's wheels have nvlink only from CUDA 13 on. */
static void add_install_command(kf_text *text, kf_toolchain_need need) {
    const int major = need.oldest / 1000;
    const char *quote = KF_ON_WINDOWS ? "\"" : "'";
    if (major >= 13)
        kf_text_add(text, "pip install %snvidia-cuda-nvcc", quote);
    else if (need.links)
        kf_text_add(text, "conda install -c conda-forge %scuda-nvcc-tools", quote);
    else
        kf_text_add(text, "pip install %snvidia-cuda-nvcc-cu%d", quote, major);
    kf_text_add(text, ">=" KF_CUDA_FORMAT ",<%d%s", KF_CUDA_PARTS(need.oldest), major + 1, quote);
}

static kf_status refuse(const kf_toolchains *found, kf_toolchain_need need, kf_error *error) {
    kf_text text = {0};
    kf_text_add(&text, "it needs a ptxas %sof CUDA " KF_CUDA_FORMAT " or newer",
                need.links ? "and an nvlink " : "", KF_CUDA_PARTS(need.oldest));
    if (need.newest)
        kf_text_add(&text, ", but older than %d.0", need.newest / 1000 + 1);
    const kf_toolchain *first = found->all.items;
    if (first)
        kf_text_add(&text, ", and %s is of " KF_CUDA_FORMAT "%s", first->ptxas, KF_CUDA_PARTS(first->version),
                    need.links && !first->nvlink ? ", with no nvlink beside it" : "");
    else
        kf_text_add(&text, ", and none was found");
    kf_text_add(&text, ". Install one with: ");
    need.oldest = KF_MAX(need.oldest, need.preferred_major * 1000);
    add_install_command(&text, need);
    const kf_status status =
        text.failed ? KF_FAIL_MEMORY(error) : KF_REFUSE(error, "%s", kf_text_string(&text));
    kf_text_free(&text);
    return status;
}

kf_status kf_choose_toolchain(const kf_toolchains *found, kf_toolchain_need need, const kf_toolchain **chosen,
                              kf_error *error) {
    *chosen = NULL;
    for (size_t i = 0; i < found->all.count; i++) {
        const kf_toolchain *each = &found->all.items[i];
        if (each->version < need.oldest || (need.newest && each->version > need.newest) ||
            (need.links && !each->nvlink))
            continue;
        if (!*chosen || ((*chosen)->version / 1000 > need.preferred_major &&
                         each->version / 1000 <= need.preferred_major))
            *chosen = each;
    }
    return *chosen ? KF_OK : refuse(found, need, error);
}
