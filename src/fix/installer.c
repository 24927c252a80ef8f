#include "fix/installer.h"

#include "base/limits.h"

#include <string.h>

static const char *start_of(kf_pool *pool, const kf_tree *tree, const char *prefix, const char *name) {
    return kf_tree_peek(pool, tree, kf_pool_join(pool, prefix, name), KF_MIB / 16);
}

static kf_conda_tool conda_tool_of(kf_pool *pool, const kf_tree *tree, const char *prefix) {
    if (!prefix || !kf_tree_has_match(tree, prefix, "conda-meta"))
        return KF_NO_CONDA;
    if (kf_tree_has_match(tree, prefix, "conda-meta/pixi*"))
        return KF_PIXI;
    const char *history = start_of(pool, tree, prefix, "conda-meta/history");
    return strstr(history, "micromamba ") ? KF_MICROMAMBA : strstr(history, "mamba ") ? KF_MAMBA : KF_CONDA;
}

static kf_pip_tool pip_tool_of(kf_pool *pool, const kf_tree *tree, const char *prefix) {
    if (!prefix || kf_tree_has_match(tree, prefix, "lib/python3*/site-packages/pip") ||
        kf_tree_has_match(tree, prefix, "Lib/site-packages/pip"))
        return KF_PIP;
    return strstr(start_of(pool, tree, prefix, "pyvenv.cfg"), "\nuv =") ? KF_PIP_OF_UV : KF_PIP_OUTSIDE;
}

kf_installer kf_installer_of(kf_pool *pool, const kf_tree *tree, const char *prefix, const char *python,
                             bool is_active, bool prefers_uv) {
    kf_installer installer = {.conda = conda_tool_of(pool, tree, prefix),
                              .root = kf_is_root(tree) ? tree->name : NULL};
    /* pixi keeps its environments in PROJECT/.pixi/envs. */
    if (installer.conda && !is_active)
        installer.conda_place = installer.conda == KF_PIXI
                                    ? kf_pool_folder(pool, kf_pool_folder(pool, kf_pool_folder(pool, prefix)))
                                    : prefix;
    if (!python)
        return installer;
    installer.pip = prefers_uv ? KF_PIP_OF_UV : pip_tool_of(pool, tree, prefix);
    /* uv refuses a system's Python unless it is named. */
    const bool finds_it = is_active && (installer.pip == KF_PIP || (installer.pip == KF_PIP_OF_UV && prefix));
    installer.python = finds_it ? NULL : python;
    return installer;
}
