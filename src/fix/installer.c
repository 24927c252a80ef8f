#include "fix/installer.h"

#include "base/limits.h"
#include "packages/prefix.h"

#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@"

const char *kf_quoted(kf_pool *pool, const char *word) {
    kf_text text = {0};
    kf_text_add_shell_word(&text, word);
    return kf_pool_take(pool, &text);
}

static const char *conda_install_of(kf_pool *pool, const char *prefix, bool is_active) {
    if (kf_exists_in(pool, prefix, "conda-meta/pixi*")) {
        const char *project = kf_pool_folder(pool, kf_pool_folder(pool, kf_pool_folder(pool, prefix)));
        return is_active ? "pixi add"
                         : kf_compose(pool, "pixi add --manifest-path %s", kf_quoted(pool, project));
    }
    const char *history = kf_pool_read(pool, kf_compose(pool, "%s/conda-meta/history", prefix), KF_MIB / 16);
    const char *tool = strstr(history, "micromamba ") ? "micromamba"
                       : strstr(history, "mamba ")    ? "mamba"
                                                      : "conda";
    return kf_compose(pool, "%s install -y%s%s -c conda-forge", tool, is_active ? "" : " -p ",
                      is_active ? "" : kf_quoted(pool, prefix));
}

kf_installer kf_installer_of(kf_pool *pool, const char *prefix, const char *python, bool is_active,
                             bool prefers_uv) {
    kf_installer installer = KF_PLAIN_PIP;
    if (prefix && kf_exists_in(pool, prefix, "conda-meta"))
        installer.conda_install = conda_install_of(pool, prefix, is_active);
    if (!python)
        return installer;
    const char *settings =
        prefix ? kf_pool_read(pool, kf_compose(pool, "%s/pyvenv.cfg", prefix), KF_MIB / 16) : "";
    const bool has_pip = !prefix || kf_exists_in(pool, prefix, "lib/python3*/site-packages/pip") ||
                         kf_exists_in(pool, prefix, "Lib/site-packages/pip");
    python = kf_quoted(pool, python);
    if (prefers_uv || (!has_pip && strstr(settings, "\nuv ="))) {
        installer.pip = "uv pip";
        installer.pip_place = is_active && prefix ? "" : kf_compose(pool, " --python %s", python);
    } else if (!has_pip) {
        installer.pip = kf_compose(pool, "pip --python %s", python);
    } else if (!is_active) {
        installer.pip = kf_compose(pool, "%s -m pip", python);
    }
    return installer;
}

static const char *with_words(kf_pool *pool, const char *command, const kf_words *words) {
    kf_text text = {0};
    kf_text_add(&text, "%s", command);
    for (size_t i = 0; i < words->count; i++)
        kf_text_add(&text, " %s", kf_quoted(pool, words->items[i]));
    return kf_pool_take(pool, &text);
}

const char *kf_pip_install(kf_pool *pool, const kf_installer *installer, const char *options,
                           const kf_words *packages) {
    return with_words(pool,
                      kf_compose(pool, "%s install%s%s%s", installer->pip, installer->pip_place,
                                 *options ? " " : "", options),
                      packages);
}

const char *kf_pip_uninstall(kf_pool *pool, const kf_installer *installer, const kf_words *packages) {
    const char *confirmation = strcmp(installer->pip, "uv pip") == 0 ? "" : " -y";
    return packages->count ? with_words(pool,
                                        kf_compose(pool, "%s uninstall%s%s", installer->pip,
                                                   installer->pip_place, confirmation),
                                        packages)
                           : NULL;
}

const char *kf_conda_install(kf_pool *pool, const kf_installer *installer, const kf_words *packages) {
    return with_words(pool, installer->conda_install ? installer->conda_install : "conda install -y",
                      packages);
}

const char *kf_then(kf_pool *pool, const char *first, const char *second) {
    return first && second ? kf_compose(pool, "%s && %s", first, second) : first ? first : second;
}
