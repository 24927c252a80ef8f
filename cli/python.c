#include "python.h"

#include "base/limits.h"
#include "base/text.h"
#include "environment/frameworks.h"
#include "target/words.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Prints "name=value" words, each after a NUL, which sets them off from what a start-up hook prints. It needs
 * only modules that are loaded already, so no file in the current folder can stand in for one. */
static const char question[] =
    "import os, sys\n"
    "system, kind = os.uname(), sys.implementation.name\n"
    "facts = dict(os_name=os.name, sys_platform=sys.platform, platform_system=system.sysname,\n"
    "    platform_machine=system.machine, platform_release=system.release, platform_version=system.version,\n"
    "    python_version='%d.%d' % sys.version_info[:2],\n"
    "    python_full_version='%d.%d.%d' % sys.version_info[:3],\n"
    "    implementation_name=kind, implementation_version='%d.%d.%d' % sys.implementation.version[:3],\n"
    "    platform_python_implementation=dict(cpython='CPython', pypy='PyPy').get(kind, kind))\n"
    "words = [*facts.items(), *(('path', path) for path in sys.path if path), ('python', sys.executable)]\n"
    "sys.stdout.buffer.write(os.fsencode(''.join('\\0%s=%s' % word for word in words) + '\\0'))\n";

static kf_status run_interpreter(const char *program, kf_text *answer, kf_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot run %s: %s", program, strerror(errno));
    char *const arguments[] = {(char *)program, "-B", "-c", (char *)question, NULL};
    posix_spawn_file_actions_t streams;
    pid_t child = 0;
    posix_spawn_file_actions_init(&streams);
    int failure = posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawnp(&child, program, &streams, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&streams);
    close(ends[1]);
    char piece[PIPE_BUF];
    for (ssize_t got; answer->size < KF_MIB && (got = read(ends[0], piece, sizeof piece)) > 0;)
        kf_text_add_bytes(answer, piece, (size_t)got);
    close(ends[0]);
    if (failure)
        return KF_FAIL(error, KF_ERROR_IO, "cannot run %s: %s; name a Python with --python", program,
                       strerror(failure));
    waitpid(child, NULL, 0);
    return answer->failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

static void read_answer(kf_pool *pool, const kf_text *answer, kf_python *python) {
    for (size_t at = 0; at < answer->size; at += strlen(answer->data + at) + 1) {
        const char *word = kf_print(pool, "%s", answer->data + at);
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
    const char *program = is_folder ? kf_print(pool, "%s/bin/python", place) : place;
    kf_text answer = {0};
    *python = (kf_python){0};
    const kf_status status = run_interpreter(program, &answer, error);
    if (status == KF_OK)
        read_answer(pool, &answer, python);
    kf_text_free(&answer);
    if (pool->failed)
        return KF_FAIL_MEMORY(error);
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

/* The virtual or conda environment whose bin folder holds this command; NULL when there is none. */
static const char *own_environment(char path[PATH_MAX]) {
    const char *prefix = realpath("/proc/self/exe", path) ? dirname(dirname(path)) : NULL;
    const int folder = prefix ? open(prefix, O_PATH | O_CLOEXEC) : -1;
    if (folder < 0)
        return NULL;
    const bool found =
        (!faccessat(folder, "pyvenv.cfg", F_OK, 0) || !faccessat(folder, "conda-meta", F_OK, 0)) &&
        !faccessat(folder, "bin/python", X_OK, 0);
    close(folder);
    return found ? prefix : NULL;
}

const char *own_environment_with_packages(kf_pool *pool) {
    char buffer[PATH_MAX];
    const char *own = own_environment(buffer);
    const kf_words all =
        own ? kf_pool_glob(pool, own, "lib/python3*/site-packages/*.dist-info") : (kf_words){0};
    for (size_t i = 0; i < all.count; i++)
        if (!kf_list_matches("kernfit-* pip-* setuptools-* wheel-*", kf_file_name(all.items[i])))
            return kf_print(pool, "%s", own);
    return NULL;
}

kf_status find_python_packages(const kf_words *packages, const char *named, kf_installed *found,
                               kf_error *error) {
    char buffer[PATH_MAX];
    named = named ? named : getenv("KERNFIT_PYTHON");
    if (named && *named)
        return find_in(named, packages, found, error);
    const char *own = own_environment(buffer);
    if (!own)
        return find_in("python3", packages, found, error);
    KF_TRY(find_in(own, packages, found, error));
    /* pipx gives the command an environment to itself. */
    kf_installed other = {0};
    if (found->absent.count == packages->count && find_in("python3", packages, &other, NULL) == KF_OK &&
        other.absent.count < packages->count) {
        kf_installed_free(found);
        *found = other;
    } else {
        kf_installed_free(&other);
    }
    return KF_OK;
}
