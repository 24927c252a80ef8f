/* The folders that Python's site module puts on sys.path, as each system and distribution lays them out. */
#include "packages/python.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "base/words.h"
#include "loader/loader.h"

#include <string.h>

typedef struct layout {
    kf_pool *pool;
    const kf_system *system;
    const kf_tree *tree;
    const char *prefix;
    const char *base; /* the Python whose packages it sees besides its own; NULL for a closed venv */
    int minor;
    kf_python python;
} layout;

static int minor_after(const char *text, const char *start) {
    int minor = 0;
    if (text && kf_skip_word(&text, start))
        kf_skip_number(&text, &minor);
    return minor;
}

static int newest_minor(const layout *at, const char *pattern, const char *start) {
    const kf_words paths = kf_tree_glob(at->pool, at->tree, at->prefix, pattern);
    int newest = 0;
    for (size_t i = 0; i < paths.count; i++)
        newest = KF_MAX(newest, minor_after(kf_file_name(paths.items[i]), start));
    return newest;
}

/* The folders of earlier Pythons stay when an environment's Python is changed, so the interpreter decides. */
static int minor_of(const layout *at) {
    const char *real = kf_tree_real_path(at->pool, at->tree, at->python.program);
    const int signs[] = {
        minor_after(kf_file_name(real), "python3."),
        minor_after(kf_venv_setting(at->pool, at->tree, at->prefix, "version"), "3."),
        minor_after(kf_venv_setting(at->pool, at->tree, at->prefix, "version_info"), "3."),
        newest_minor(at, "conda-meta/python-3.*.json", "python-3."),
        newest_minor(at, "python3?*.dll", "python3"),
        newest_minor(at, "lib*/python3.*", "python3."),
    };
    for (size_t i = 0; i < KF_COUNT(signs); i++)
        if (signs[i])
            return signs[i];
    return 0;
}

static void add_site(layout *at, const char *folder, const char *below) {
    const char *site = kf_pool_join(at->pool, folder, below);
    if (kf_tree_stat(at->tree, site).kind != KF_NODE_ABSENT)
        kf_python_add_site(at->pool, at->tree, &at->python, site);
}

/* A free-threaded Python has a t after its version. */
static const char *below(const layout *at, const char *prefix, const char *lib, const char *packages) {
    const char *real = kf_tree_real_path(at->pool, at->tree, at->python.program);
    const char *usual = kf_compose(at->pool, "%s/python3.%d/%s", lib, at->minor, packages);
    const char *threaded = kf_compose(at->pool, "%s/python3.%dt/%s", lib, at->minor, packages);
    const bool is_threaded = kf_pattern_matches("*t", real) || !kf_tree_has_match(at->tree, prefix, usual);
    return is_threaded && kf_tree_has_match(at->tree, prefix, threaded) ? threaded : usual;
}

/* Fedora has lib64 beside lib, and a venv links one to the other. */
static void add_sites_of(layout *at, const char *prefix) {
    if (kf_tree_stat_link(at->tree, kf_pool_join(at->pool, prefix, "lib64")).kind == KF_NODE_FOLDER)
        add_site(at, prefix, below(at, prefix, "lib64", "site-packages"));
    add_site(at, prefix, below(at, prefix, "lib", "site-packages"));
}

static void add_sites_of_base(layout *at) {
    const char *own_module = kf_compose(at->pool, "%s/lib/python3.%d/site.py", at->base, at->minor);
    const bool is_debian = strstr(kf_tree_peek(at->pool, at->tree, own_module, KF_MIB), "dist-packages") ||
                           kf_tree_has_match(at->tree, at->base, "lib/python3*/dist-packages") ||
                           kf_tree_has_match(at->tree, at->base, "local/lib/python3*/dist-packages");
    if (is_debian) {
        add_site(at, at->base, below(at, at->base, "local/lib", "dist-packages"));
        add_site(at, at->base, "lib/python3/dist-packages");
        add_site(at, at->base, below(at, at->base, "lib", "dist-packages"));
        return;
    }
    if (kf_pattern_matches("*/usr", at->base))
        add_sites_of(at, kf_pool_join(at->pool, at->base, "local"));
    add_sites_of(at, at->base);
}

static const char *set_variable(const layout *at, const char *name) {
    const char *value = kf_variable(at->system, name);
    return value && *value ? value : NULL;
}

static void add_posix_folders(layout *at, bool is_venv) {
    at->python.folders = kf_pool_split(at->pool, set_variable(at, "PYTHONPATH"), ":");
    if (is_venv)
        add_sites_of(at, at->prefix);
    if (!at->base)
        return;
    /* What `pip install --user` put there comes before the system's packages, and before conda's. */
    const char *home = set_variable(at, "HOME");
    const char *user = set_variable(at, "PYTHONUSERBASE");
    user = user || !home ? user : kf_pool_join(at->pool, home, ".local");
    if (user && !set_variable(at, "PYTHONNOUSERSITE"))
        add_site(at, user, below(at, user, "lib", "site-packages"));
    add_sites_of_base(at);
}

/* An embedded Python searches what its ._pth file lists, and no variable. Only the line "import site" adds
 * Lib/site-packages. */
static void add_embedded_folders(layout *at, const char *list) {
    const kf_words lines =
        kf_pool_split(at->pool, kf_tree_peek(at->pool, at->tree, list, KF_MIB / 16), "\r\n");
    bool imports_site = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = kf_skip_spaces(lines.items[i]);
        char *entry = (char *)kf_pool_copy(at->pool, line, strcspn(line, "#"));
        for (char *slash = entry; (slash = strchr(slash, '\\'));)
            *slash = '/';
        if (kf_pattern_matches("import *", entry))
            imports_site = true;
        else if (*entry)
            KF_APPEND(
                at->pool, at->python.folders,
                kf_tree_real_path(at->pool, at->tree,
                                  kf_is_absolute(entry) ? entry : kf_pool_join(at->pool, at->prefix, entry)));
    }
    if (imports_site)
        add_site(at, at->prefix, "Lib/site-packages");
}

static void add_windows_folders(layout *at, bool is_venv) {
    const kf_words lists = kf_tree_glob(at->pool, at->tree, at->prefix, "python*._pth");
    if (lists.count) {
        add_embedded_folders(at, lists.items[0]);
        return;
    }
    at->python.folders = kf_windows_folders(at->pool, at->system, "PYTHONPATH", "");
    if (is_venv)
        add_site(at, at->prefix, "Lib/site-packages");
    const kf_words user = kf_windows_folders(at->pool, at->system, "APPDATA", "/Python");
    if (at->base && user.count && !set_variable(at, "PYTHONNOUSERSITE"))
        add_site(at, user.items[0], kf_compose(at->pool, "Python3%d/site-packages", at->minor));
    if (at->base)
        add_site(at, at->base, "Lib/site-packages");
}

/* "home" is the folder of the interpreter that made the venv. */
static const char *base_of_venv(const layout *at) {
    const char *sees_base = kf_venv_setting(at->pool, at->tree, at->prefix, "include-system-site-packages");
    const char *home = kf_venv_setting(at->pool, at->tree, at->prefix, "home");
    if (!home || !sees_base || !kf_is_word(sees_base, "true"))
        return NULL;
    if (kf_is_windows_python(&at->python))
        return home;
    const char *real = kf_tree_real_path(at->pool, at->tree, kf_pool_join(at->pool, home, "python3"));
    return kf_pool_folder(at->pool, kf_pool_folder(at->pool, real));
}

kf_python kf_python_of_prefix(kf_pool *pool, const kf_system *system, const char *prefix,
                              const char *program) {
    layout at = {pool, system, system->tree, prefix,
                 .python.program = program ? program : kf_python_in(pool, system->tree, prefix)};
    const bool is_venv = kf_tree_has_match(at.tree, prefix, "pyvenv.cfg");
    at.base = is_venv ? base_of_venv(&at) : prefix;
    at.minor = minor_of(&at);
    if (at.minor)
        KF_APPEND(pool, at.python.variables, kf_compose(pool, "python_version=3.%d", at.minor));
    (kf_is_windows_python(&at.python) ? add_windows_folders : add_posix_folders)(&at, is_venv);
    return at.python;
}
