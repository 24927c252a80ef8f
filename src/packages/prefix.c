#include "packages/prefix.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "packages/windows_prefix.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

bool kf_exists_in(kf_pool *pool, const char *folder, const char *pattern) {
    return kf_pool_glob(pool, folder, pattern).count > 0;
}

static bool is_isolated(kf_pool *pool, const char *folder) {
    return kf_exists_in(pool, folder, "pyvenv.cfg") || kf_exists_in(pool, folder, "conda-meta");
}

static bool is_prefix(kf_pool *pool, const char *folder) {
    return is_isolated(pool, folder) || kf_site_of(pool, folder);
}

bool kf_is_named_as_python(const char *path) {
    return kf_pattern_matches_path("bin/python*", path) || kf_pattern_matches_path("python*.exe", path);
}

const char *kf_python_in(kf_pool *pool, const char *prefix) {
    const char *on_windows = kf_windows_python_in(pool, prefix);
    return on_windows ? on_windows : kf_compose(pool, "%s/bin/python", prefix);
}

const char *kf_prefix_of_project(kf_pool *pool, const char *folder) {
    static const char *const usual[] = {".venv", ".pixi/envs/default",
                                        "python_embeded" /* as ComfyUI spells it */};
    for (size_t i = 0; i < KF_COUNT(usual); i++) {
        const char *path = strcmp(folder, ".") == 0 ? usual[i] : kf_compose(pool, "%s/%s", folder, usual[i]);
        if (is_prefix(pool, path))
            return path;
    }
    return NULL;
}

const char *kf_prefix_at(kf_pool *pool, const char *path) {
    const char *folder = kf_is_named_as_python(path) ? kf_pool_folder(pool, path) : path;
    if (folder != path && !kf_exists_in(pool, folder, "Lib/site-packages"))
        folder = kf_pool_folder(pool, folder);
    return is_prefix(pool, folder) ? folder : kf_prefix_of_project(pool, path);
}

void kf_python_add_site(kf_pool *pool, kf_python *python, const char *site) {
    kf_pool_add_once(pool, &python->folders, site);
    const kf_words lists = kf_pool_glob(pool, site, "*.pth");
    for (size_t i = 0; i < lists.count; i++) {
        const char *line = kf_pool_read(pool, lists.items[i], KF_MIB / 16);
        for (; *(line += strspn(line, "\r\n")); line += strcspn(line, "\r\n")) {
            const char *folder = kf_pool_copy(pool, line, strcspn(line, "\r\n"));
            if (*folder != '#' && !kf_pattern_matches("import *", folder))
                kf_pool_add_once(pool, &python->folders,
                                 kf_is_absolute(folder) ? folder : kf_compose(pool, "%s/%s", site, folder));
        }
    }
}

/* conda links lib/python3.1 to lib/python3.11, and the later name is the real one. */
const char *kf_site_of(kf_pool *pool, const char *prefix) {
    kf_words sites = kf_pool_glob(pool, prefix, "lib/python3*/site-packages");
    sites = sites.count ? sites : kf_pool_glob(pool, prefix, "Lib/site-packages");
    return sites.count ? sites.items[sites.count - 1] : NULL;
}

bool kf_python_of_prefix(kf_pool *pool, const char *prefix, kf_python *python) {
    const char *settings = kf_pool_read(pool, kf_compose(pool, "%s/pyvenv.cfg", prefix), KF_MIB / 16);
    const char *site = kf_site_of(pool, prefix);
    *python = (kf_python){.program = kf_python_in(pool, prefix)};
    if (kf_find_word(settings, "include-system-site-packages = true") ||
        (!is_isolated(pool, prefix) && kf_exists_in(pool, prefix, "bin/python*")))
        return false;
    if (kf_is_windows_python(python)) {
        kf_windows_add_folders(pool, prefix, python);
        return true;
    }
    for (const char *list = getenv("PYTHONPATH"); list && *(list += strspn(list, ":"));
         list += strcspn(list, ":"))
        kf_pool_add_once(pool, &python->folders, kf_pool_copy(pool, list, strcspn(list, ":")));
    /* Outside a venv, what `pip install --user` put there comes before the environment's own packages. */
    const char *home = getenv("HOME");
    if (site && !*settings && home && !getenv("PYTHONNOUSERSITE"))
        kf_python_add_site(pool, python, kf_compose(pool, "%s/.local%s", home, site + strlen(prefix)));
    if (site)
        kf_python_add_site(pool, python, site);
    return true;
}

int kf_python_minor(const kf_python *python) {
    int minor = 0;
    for (size_t i = 0; i < python->variables.count; i++) {
        const char *rest = python->variables.items[i];
        if (kf_skip_word(&rest, "python_version=3.") && kf_skip_number(&rest, &minor))
            return minor;
    }
    for (size_t i = 0; i < python->folders.count; i++) {
        const char *rest = strstr(python->folders.items[i], "/python3.");
        if (rest && kf_skip_word(&rest, "/python3."))
            kf_skip_number(&rest, &minor);
    }
    return minor;
}

void kf_python_assume_variables(kf_pool *pool, kf_python *python, kf_host_processor processor) {
    if (kf_is_windows_python(python)) {
        kf_windows_assume_variables(pool, python, 0);
        return;
    }
    static const char *const usual[] = {"os_name=posix", "sys_platform=linux", "platform_system=Linux",
                                        "implementation_name=cpython",
                                        "platform_python_implementation=CPython"};
    for (size_t i = 0; i < KF_COUNT(usual); i++)
        KF_APPEND(pool, python->variables, usual[i]);
    const int minor = kf_python_minor(python);
    if (minor) {
        KF_APPEND(pool, python->variables, kf_compose(pool, "python_version=3.%d", minor));
        /* Conditions on the full version mostly rule out early fix releases. */
        KF_APPEND(pool, python->variables, kf_compose(pool, "python_full_version=3.%d.99", minor));
    }
    if (processor)
        KF_APPEND(pool, python->variables,
                  kf_compose(pool, "platform_machine=%s", kf_host_processor_name(processor)));
}
