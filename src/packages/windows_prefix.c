#include "packages/windows_prefix.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "packages/prefix.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>

/* A venv has its interpreter in Scripts. An installed, embedded or conda Python has it at the top. */
const char *kf_windows_python_in(kf_pool *pool, const char *prefix) {
    if (kf_exists_in(pool, prefix, "python.exe"))
        return kf_compose(pool, "%s/python.exe", prefix);
    const bool is_venv =
        kf_exists_in(pool, prefix, "Scripts/python.exe") || kf_exists_in(pool, prefix, "Lib/site-packages");
    return is_venv ? kf_compose(pool, "%s/Scripts/python.exe", prefix) : NULL;
}

bool kf_is_windows_python(const kf_python *python) {
    return python->program ? kf_pattern_matches("*.exe", python->program) : KF_ON_WINDOWS;
}

kf_words kf_windows_list(kf_pool *pool, const char *variable) {
    kf_words entries = {0};
    for (const char *list = KF_ON_WINDOWS ? getenv(variable) : NULL; list && *(list += strspn(list, ";\""));
         list += strcspn(list, ";"))
        kf_pool_add_once(pool, &entries, kf_pool_copy(pool, list, strcspn(list, ";\"")));
    return entries;
}

/* From python312.dll beside the interpreter, or from the version that pyvenv.cfg states. */
static int minor_of(kf_pool *pool, const char *prefix, const char *settings) {
    const kf_words libraries = kf_pool_glob(pool, prefix, "python3?*.dll");
    int minor = 0;
    for (size_t i = 0; i < libraries.count; i++) {
        const char *rest = kf_file_name(libraries.items[i]) + strlen("python3");
        kf_skip_number(&rest, &minor);
    }
    const char *line = strstr(settings, "\nversion");
    const char *rest = line ? strstr(line, "= 3.") : NULL;
    if (rest && kf_skip_word(&rest, "= 3."))
        kf_skip_number(&rest, &minor);
    return minor;
}

/* An embedded Python searches what its ._pth file lists, and no variable. Only the line "import site" adds
 * Lib/site-packages. */
static bool add_listed_folders(kf_pool *pool, const char *prefix, const char *list, kf_python *python) {
    bool imports_site = false;
    for (const char *line = kf_pool_read(pool, list, KF_MIB / 16); *(line += strspn(line, " \r\n"));
         line += strcspn(line, "\r\n")) {
        char *entry = (char *)kf_pool_copy(pool, line, strcspn(line, "#\r\n"));
        for (char *at = entry; (at = strchr(at, '\\'));)
            *at = '/';
        if (kf_pattern_matches("import *", entry))
            imports_site = true;
        else if (*entry)
            kf_pool_add_once(pool, &python->folders,
                             kf_pool_real_path(pool, kf_is_absolute(entry)
                                                         ? entry
                                                         : kf_compose(pool, "%s/%s", prefix, entry)));
    }
    return imports_site;
}

void kf_windows_add_folders(kf_pool *pool, const char *prefix, kf_python *python) {
    const char *settings = kf_pool_read(pool, kf_compose(pool, "%s/pyvenv.cfg", prefix), KF_MIB / 16);
    const int minor = minor_of(pool, prefix, settings);
    kf_windows_assume_variables(pool, python, minor);
    const kf_words lists = kf_pool_glob(pool, prefix, "python*._pth");
    if (lists.count && !add_listed_folders(pool, prefix, lists.items[0], python))
        return;
    if (!lists.count)
        python->folders = kf_windows_list(pool, "PYTHONPATH");
    /* Outside a venv, what `pip install --user` put there comes first. ComfyUI turns that off with -s. */
    const kf_words data = kf_windows_list(pool, "APPDATA");
    if (data.count && !*settings && !lists.count && !getenv("PYTHONNOUSERSITE"))
        kf_python_add_site(pool, python,
                           kf_compose(pool, "%s/Python/Python3%d/site-packages", data.items[0], minor));
    kf_python_add_site(pool, python, kf_compose(pool, "%s/Lib/site-packages", prefix));
}

void kf_windows_assume_variables(kf_pool *pool, kf_python *python, int minor) {
    static const char *const usual[] = {"os_name=nt",
                                        "sys_platform=win32",
                                        "platform_system=Windows",
                                        "platform_machine=AMD64",
                                        "implementation_name=cpython",
                                        "platform_python_implementation=CPython"};
    for (size_t i = 0; i < KF_COUNT(usual); i++)
        KF_APPEND(pool, python->variables, usual[i]);
    if (minor) {
        KF_APPEND(pool, python->variables, kf_compose(pool, "python_version=3.%d", minor));
        KF_APPEND(pool, python->variables, kf_compose(pool, "python_full_version=3.%d.99", minor));
    }
}
