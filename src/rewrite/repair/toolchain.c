#include "rewrite/repair/toolchain.h"

#include "packages/compilers.h"
#include "rewrite/plan/pieces.h"
#include "rewrite/repair/system.h"
#include "support/process.h"
#include "target/versions.h"

#include <unistd.h>

/* The virtual or conda environment that `path` is or lies in; NULL when there is none. */
static const char *environment_around(kf_pool *pool, const char *path) {
    const kf_tree *tree = &kf_this_machine;
    for (const char *at = kf_tree_real_path(pool, tree, path); strchr(at, '/') && *kf_file_name(at);
         at = kf_pool_folder(pool, at))
        if (kf_tree_has_match(tree, at, "pyvenv.cfg") || kf_tree_has_match(tree, at, "conda-meta"))
            return at;
    return NULL;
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

static void add_toolchain(kf_pool *pool, const kf_rewrite_options *options, const char *ptxas,
                          const char *objection, kf_toolchains *found) {
    const kf_tree *tree = &kf_this_machine;
    const kf_node file = kf_tree_stat(tree, ptxas);
    if (file.kind != KF_NODE_FILE || access(ptxas, KF_ON_WINDOWS ? R_OK : X_OK) != 0)
        return;
    const char *open_place = options->ptxas ? NULL : kf_place_open_to_others(pool, ptxas);
    kf_toolchain toolchain = {.ptxas = ptxas, .version = kf_compiler_version(tree, ptxas), .size = file.size};
    toolchain.objection = open_place ? kf_compose(pool, "another user can change %s", open_place) : objection;
    if (!toolchain.version && !toolchain.objection && !options->dry_run &&
        !(toolchain.version = ask_version(pool, ptxas)))
        return;
    /* Whoever names a ptxas trusts its owner. */
    const char *nvlink = kf_pool_join(pool, kf_pool_folder(pool, ptxas), "nvlink" KF_PROGRAM_SUFFIX);
    if (kf_tree_has(tree, nvlink) &&
        ((open_place || options->ptxas) ? kf_have_same_owner(ptxas, nvlink)
                                        : !kf_place_open_to_others(pool, nvlink)))
        toolchain.nvlink = nvlink;
    KF_APPEND(pool, found->all, toolchain);
}

kf_status kf_find_toolchains(kf_pool *pool, const kf_system *system, const kf_rewrite_options *options,
                             kf_toolchains *found, kf_error *error) {
    *found = (kf_toolchains){0};
    if (options->ptxas) {
        const char *path = kf_compose(pool, "%s%s", strchr(options->ptxas, '/') ? "" : "./", options->ptxas);
        add_toolchain(pool, options, path, NULL, found);
        return found->all.count
                   ? KF_OK
                   : KF_FAIL(error, KF_ERROR_ARGUMENT, "%s is no ptxas that can be run", options->ptxas);
    }
    char own[PATH_MAX];
    kf_words all =
        kf_ptxas_everywhere(pool, system, kf_own_program(own) ? environment_around(pool, own) : NULL);
    const size_t chosen = all.count;
    /* These serve only to tell the person what they could name. */
    const kf_words brought = kf_ptxas_everywhere(pool, &(kf_system){.tree = system->tree},
                                                 environment_around(pool, options->paths.items[0]));
    for (size_t i = 0; i < brought.count; i++)
        kf_pool_add_once(pool, &all, brought.items[i]);
    for (size_t i = 0; i < all.count; i++)
        add_toolchain(pool, options, all.items[i], i < chosen ? NULL : "its environment is not active",
                      found);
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

static bool fits(const kf_toolchain *each, kf_toolchain_need need) {
    return (!each->version ||
            (each->version >= need.oldest && (!need.newest || each->version <= need.newest))) &&
           (!need.links || each->nvlink);
}

/* The one that comes nearest to serving; NULL when there is none. */
static const kf_toolchain *nearest(const kf_toolchains *found, kf_toolchain_need need) {
    const kf_toolchain *first = NULL;
    for (size_t i = 0; i < found->all.count; i++) {
        const kf_toolchain *each = &found->all.items[i];
        if (fits(each, need))
            return each;
        first = first || !each->version ? first : each;
    }
    return first;
}

static kf_status refuse(const kf_toolchains *found, kf_toolchain_need need, kf_error *error) {
    kf_text text = {0};
    kf_text_add(&text, "it needs a ptxas %sof CUDA " KF_CUDA_FORMAT " or newer",
                need.links ? "and an nvlink " : "", KF_CUDA_PARTS(need.oldest));
    if (need.newest)
        kf_text_add(&text, ", but older than %d.0", need.newest / 1000 + 1);
    const kf_toolchain *other = nearest(found, need);
    if (!other)
        kf_text_add(&text, ", and none was found. Install");
    else if (fits(other, need))
        kf_text_add(&text, ". %s is not run, since %s. If you trust it, name it with --ptxas. Or install",
                    other->ptxas, other->objection);
    else
        kf_text_add(&text, ", and %s is of " KF_CUDA_FORMAT "%s. Install", other->ptxas,
                    KF_CUDA_PARTS(other->version),
                    need.links && !other->nvlink ? ", with no nvlink beside it that may be run" : "");
    kf_text_add(&text, " one with: ");
    need.oldest = KF_MAX(need.oldest, need.preferred_major * 1000);
    add_install_command(&text, need);
    const kf_status status = KF_REFUSE(error, "%s", kf_text_string(&text));
    kf_text_free(&text);
    return status;
}

/* Lower is better. */
static int rank(const kf_toolchain *each, kf_toolchain_need need) {
    return !each->version ? 2 : each->version / 1000 > need.preferred_major;
}

kf_status kf_choose_toolchain(const kf_toolchains *found, kf_toolchain_need need, const kf_toolchain **chosen,
                              kf_error *error) {
    *chosen = NULL;
    for (size_t i = 0; i < found->all.count; i++) {
        const kf_toolchain *each = &found->all.items[i];
        if (!each->objection && fits(each, need) && (!*chosen || rank(each, need) < rank(*chosen, need)))
            *chosen = each;
    }
    return *chosen ? KF_OK : refuse(found, need, error);
}
