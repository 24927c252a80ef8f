#include "python.h"

#include "base/words.h"
#include "support/process.h"

#include <string.h>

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

static kf_status ask_python(kf_pool *pool, const char *program, kf_python *python, kf_error *error) {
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

kf_status locate_python(kf_pool *pool, const kf_system *own, const char *named, kf_location *location,
                        kf_error *error) {
    const bool is_path = strchr(named, '/') || kf_tree_stat(own->tree, named).kind == KF_NODE_FOLDER;
    const kf_locations found = is_path ? kf_locations_at(pool, own, named) : (kf_locations){0};
    *location = found.count == 1 ? found.items[0] : (kf_location){.system = *own};
    const kf_tree *tree = location->system.tree;
    if (location->prefix &&
        (kf_is_root(tree) || kf_is_isolated(tree, location->prefix) || !kf_is_named_as_python(named)))
        return KF_OK;
    if (kf_tree_stat(own->tree, named).kind == KF_NODE_FOLDER || kf_is_root(tree))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s is no Python environment", named);
    *location = (kf_location){.system = *own};
    KF_TRY(ask_python(pool, named, &location->python, error));
    location->prefix = kf_prefix_at(pool, own->tree, location->python.program);
    return KF_OK;
}

const char *own_environment(kf_pool *pool) {
    char path[PATH_MAX];
    const kf_tree *tree = &kf_this_machine;
    const char *prefix = kf_own_program(path) ? kf_pool_folder(pool, kf_pool_folder(pool, path)) : NULL;
    const bool is_environment =
        prefix && (kf_is_isolated(tree, prefix) || kf_tree_has_match(tree, prefix, "python.exe"));
    return is_environment && kf_tree_has(tree, kf_python_in(pool, tree, prefix)) ? prefix : NULL;
}

static kf_status list_in(kf_pool *pool, const kf_inputs *inputs, const char *python, kf_listing *listing,
                         kf_error *error) {
    kf_location location;
    KF_TRY(locate_python(pool, &inputs->system, python, &location, error));
    kf_environment *environment = kf_environment_read(pool, &location, KF_HOST_UNKNOWN);
    return kf_environment_list(environment, &inputs->packages, listing, error);
}

kf_status find_python_packages(kf_pool *pool, kf_inputs *inputs, kf_error *error) {
    const char *named = inputs->python ? inputs->python : kf_variable(&inputs->system, "KERNFIT_PYTHON");
    if (named && *named)
        return list_in(pool, inputs, named, &inputs->listed, error);
    const char *own = own_environment(pool);
    KF_TRY(list_in(pool, inputs, own ? own : PYTHON_ON_PATH, &inputs->listed, error));
    /* pipx gives the command an environment to itself. */
    kf_listing other;
    if (own && inputs->listed.absent.count == inputs->packages.count &&
        list_in(pool, inputs, PYTHON_ON_PATH, &other, NULL) == KF_OK &&
        other.absent.count < inputs->packages.count)
        inputs->listed = other;
    return KF_OK;
}
