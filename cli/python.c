#include "python.h"

#include "base/limits.h"
#include "base/text.h"
#include "packages/frameworks.h"
#include "packages/prefix.h"
#include "support/process.h"
#include "target/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Prints "name=value" words, each after a NUL, which sets them off from what a start-up hook prints. It needs
 * only modules that are loaded already, so no file in the current folder can stand in for one. */
static const char question[] =
    "import os, sys\n"
    "kind = sys.implementation.name\n"
    "if os.name == 'nt':\n"
    "    system = 'Windows', '', '', '', os.environ.get('PROCESSOR_ARCHITECTURE', '')\n"
    "else:\n"
    "    system = os.uname()\n"
    "facts = dict(os_name=os.name, sys_platform=sys.platform, platform_system=system[0],\n"
    "    platform_machine=system[4], platform_release=system[2], platform_version=system[3],\n"
    "    python_version='%d.%d' % sys.version_info[:2],\n"
    "    python_full_version='%d.%d.%d' % sys.version_info[:3],\n"
    "    implementation_name=kind, implementation_version='%d.%d.%d' % sys.implementation.version[:3],\n"
    "    platform_python_implementation=dict(cpython='CPython', pypy='PyPy').get(kind, kind))\n"
    "words = [*facts.items(), *(('path', path) for path in sys.path if path), ('python', sys.executable)]\n"
    "sys.stdout.buffer.write(os.fsencode(''.join('\\0%s=%s' % word for word in words).replace(os.sep, '/') + "
    "'\\0'))\n";

static kf_status run_interpreter(const char *program, kf_text *answer, kf_error *error) {
    kf_error cause;
    const kf_status status =
        kf_run_program((const char *[]){program, "-B", "-c", question, NULL}, false, answer, NULL, &cause);
    return status == KF_OK ? KF_OK
                           : KF_FAIL(error, status, "%s%s", cause.message,
                                     status == KF_ERROR_IO ? "; name a Python with --python" : "");
}

static void read_answer(kf_pool *pool, const kf_text *answer, kf_python *python) {
    for (size_t at = 0; at < answer->size; at += strlen(answer->data + at) + 1) {
        const char *word = kf_compose(pool, "%s", answer->data + at);
        if (kf_skip_word(&word, "python="))
            python->program = word;
        else if (kf_skip_word(&word, "path="))
            KF_APPEND(pool, python->folders, word);
        else
            KF_APPEND(pool, python->variables, word);
    }
}

kf_status ask_python(kf_pool *pool, const char *place, kf_python *python, kf_error *error) {
    struct stat about;
    const bool is_folder = stat(place, &about) == 0 && S_ISDIR(about.st_mode);
    const char *program = is_folder ? kf_python_in(pool, place) : place;
    kf_text answer = {0};
    *python = (kf_python){0};
    const kf_status status = run_interpreter(program, &answer, error);
    if (status == KF_OK)
        read_answer(pool, &answer, python);
    kf_text_free(&answer);
    return status != KF_OK || python->program
               ? status
               : KF_FAIL(error, KF_ERROR_IO, "%s does not answer as Python 3 would", program);
}

static kf_status find_in(const char *place, const kf_words *packages, kf_installed *found, kf_error *error) {
    kf_pool pool = {0};
    kf_python python;
    kf_status status = ask_python(&pool, place, &python, error);
    if (status == KF_OK)
        status = kf_installed_find(&python, packages, found, error);
    kf_pool_free(&pool);
    return status;
}

/* The virtual or conda environment whose folder of programs holds this command; NULL when there is none. */
static const char *own_environment(kf_pool *pool) {
    char path[PATH_MAX];
    const char *prefix = kf_own_program(path) ? kf_pool_folder(pool, kf_pool_folder(pool, path)) : NULL;
    const bool is_environment =
        prefix && (kf_exists_in(pool, prefix, "pyvenv.cfg") || kf_exists_in(pool, prefix, "conda-meta") ||
                   kf_exists_in(pool, prefix, "python.exe"));
    return is_environment && access(kf_python_in(pool, prefix), X_OK) == 0 ? prefix : NULL;
}

const char *own_environment_with_packages(kf_pool *pool) {
    const char *own = own_environment(pool);
    const char *site = own ? kf_site_of(pool, own) : NULL;
    const kf_words all = site ? kf_pool_glob(pool, site, "*.dist-info") : (kf_words){0};
    for (size_t i = 0; i < all.count; i++)
        if (!kf_list_matches("kernfit-* pip-* setuptools-* wheel-*", kf_file_name(all.items[i])))
            return kf_compose(pool, "%s", own);
    return NULL;
}

static kf_status find_in_own(const char *own, const kf_words *packages, kf_installed *found,
                             kf_error *error) {
    KF_TRY(find_in(own, packages, found, error));
    /* pipx gives the command an environment to itself. */
    kf_installed other = {0};
    if (found->absent.count == packages->count && find_in(PYTHON_ON_PATH, packages, &other, NULL) == KF_OK &&
        other.absent.count < packages->count) {
        kf_installed_free(found);
        *found = other;
    } else {
        kf_installed_free(&other);
    }
    return KF_OK;
}

kf_status find_python_packages(const kf_words *packages, const char *named, kf_installed *found,
                               kf_error *error) {
    named = named ? named : getenv("KERNFIT_PYTHON");
    if (named && *named)
        return find_in(named, packages, found, error);
    kf_pool pool = {0};
    const char *own = own_environment(&pool);
    const kf_status status =
        own ? find_in_own(own, packages, found, error) : find_in(PYTHON_ON_PATH, packages, found, error);
    kf_pool_free(&pool);
    return status;
}
