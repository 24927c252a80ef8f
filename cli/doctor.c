#include "doctor/doctor.h"
#include "base/pattern.h"
#include "commands.h"
#include "gate/expect.h"
#include "loader/running.h"
#include "options.h"
#include "packages/prefix.h"
#include "page.h"
#include "probe.h"
#include "python.h"
#include "report/diagnosis.h"
#include "report/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: kernfit doctor [ENV] [OPTION]...\n"
    "Says why the GPU does not work in an environment, and prints the command that cures it. ENV is a\n"
    "venv, uv, conda or pixi environment, or a plain folder or program; by default the active environment.\n"
    "It only reads files: it imports nothing, changes nothing and uses no network.\n\n"
    "  --gpu GPU          instead of this machine's: 8.6, h100, 'GTX 1080' or gfx90a; repeatable\n"
    "  --driver VERSION   535.104.05, 535, or its CUDA version, 12.2; with --gpu, new enough by default\n"
    "  --package NAME     only this package and what it needs; repeatable\n"
    "  --python PATH      the interpreter whose packages to examine\n"
    "  --pid N            the libraries and variables of a running process\n"
    "  --expect FILE      gaps that you accept\n"
    "  --html FILE        also write the report as one web page\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 when there is no error, 1 when there is one, and 2 when it cannot tell.\n";

typedef struct options {
    kf_pool pool;
    kf_doctor_request request;
    const char *place, *python, *pid, *driver, *html_path;
    kf_gap_list gaps;
    kf_machine *machine;
    bool all_gpus, json;
} options;

static kf_status read_gaps(void *gaps, const char *path, kf_error *error) {
    return kf_gap_list_read(gaps, path, error);
}

static bool read_request(command_call *call, options *given) {
    const option_row rows[] = {
        {"gpu", .gpus = &given->request.setups, .flag = &given->all_gpus},
        {"driver", .once = &given->driver},
        {"package", .each = &given->request.packages},
        {"python", .once = &given->python},
        {"pid", .once = &given->pid},
        {"expect", .parse = read_gaps, .place = &given->gaps},
        {"html", .once = &given->html_path},
        {"json", .flag = &given->json},
        {0},
    };
    if (!read_options(call, help, rows) || (given->html_path && !may_write_page(given->html_path)))
        return false;
    given->place = call->operands.count ? call->operands.items[0] : NULL;
    if (call->operands.count + !!given->python + !!given->pid > 1)
        return !complain("doctor examines one environment: give one of ENV, --python and --pid");
    return !given->all_gpus ||
           !complain("doctor needs particular GPUs; kernfit check --gpu all shows every type");
}

static bool is_same_folder(kf_pool *pool, const char *left, const char *right) {
    return left && right && *right &&
           strcmp(kf_pool_real_path(pool, left), kf_pool_real_path(pool, right)) == 0;
}

static const char *active_prefix(void) {
    const char *prefix = getenv("VIRTUAL_ENV");
    prefix = prefix && *prefix ? prefix : getenv("CONDA_PREFIX");
    return prefix && *prefix ? prefix : NULL;
}

/* `place` is an environment or an interpreter. The latter is run only where files cannot tell. */
static kf_status use_python(options *given, const char *place, kf_error *error) {
    kf_pool *pool = &given->pool;
    kf_doctor_request *request = &given->request;
    request->prefix = kf_prefix_at(pool, place);
    if (!request->prefix || !kf_python_of_prefix(pool, request->prefix, &request->python)) {
        const bool is_interpreter = kf_is_named_as_python(place);
        KF_TRY(ask_python(pool, request->prefix && !is_interpreter ? request->prefix : place,
                          &request->python, error));
        request->prefix = request->prefix ? request->prefix : kf_prefix_at(pool, request->python.program);
    }
    request->subject = request->prefix ? request->prefix : request->python.program;
    request->is_active =
        is_same_folder(pool, request->prefix, active_prefix()) || strcmp(place, PYTHON_ON_PATH) == 0;
    return KF_OK;
}

static kf_status use_place(options *given, const char *place, kf_error *error) {
    kf_pool *pool = &given->pool;
    kf_doctor_request *request = &given->request;
    if (access(place, R_OK) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "%s: %s%s", place, strerror(errno),
                       strchr(place, '/')
                           ? ""
                           : kf_compose(pool, "; for a package, use kernfit doctor --package %s", place));
    if (kf_prefix_at(pool, place) || kf_is_named_as_python(place))
        return use_python(given, place, error);
    if (kf_is_named_as_package(place))
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "%s is an archive; kernfit check reads those, and doctor what is installed", place);
    request->subject = place;
    if (kf_exists_in(pool, place, "*.dist-info"))
        kf_python_add_site(pool, &request->python, place);
    else
        request->loose = kf_pool_real_path(pool, place);
    return KF_OK;
}

static kf_status use_process(options *given, kf_error *error) {
    kf_pool *pool = &given->pool;
    kf_doctor_request *request = &given->request;
    kf_running running;
    KF_TRY(kf_running_read(pool, given->pid, &running, error));
    KF_TRY(kf_running_adopt_variables(pool, &running, error));
    request->system = kf_own_system();
    request->subject = kf_compose(pool, "process %s", given->pid);
    request->running = running.libraries;
    if (!kf_pattern_matches("python*", kf_file_name(running.program))) {
        request->loose = running.program;
        return KF_OK;
    }
    request->prefix = kf_prefix_at(pool, running.called_as);
    if (request->prefix)
        kf_python_of_prefix(pool, request->prefix, &request->python);
    request->python.program = request->prefix ? request->python.program : running.program;
    for (size_t i = 0; i < running.libraries.count; i++) {
        const char *path = running.libraries.items[i];
        const char *end = strstr(path, "-packages/");
        if (end)
            kf_pool_add_once(pool, &request->python.folders,
                             kf_pool_copy(pool, path, (size_t)(end - path) + strlen("-packages")));
    }
    return KF_OK;
}

static kf_status choose_environment(options *given, kf_error *error) {
    if (given->pid)
        return use_process(given, error);
    if (given->place)
        return use_place(given, given->place, error);
    const char *python = given->python ? given->python : getenv("KERNFIT_PYTHON");
    python = python && *python ? python : active_prefix();
    /* uv and pixi run a project's environment without activating it, and so does a command installed in one.
     */
    python = python ? python : kf_prefix_of_project(&given->pool, ".");
    python = python ? python : own_environment_with_packages(&given->pool);
    return use_python(given, python ? python : PYTHON_ON_PATH, error);
}

static kf_status choose_gpus(options *given, kf_error *error) {
    kf_doctor_request *request = &given->request;
    if (!request->setups.count) {
        KF_TRY(probe_this_machine(&given->machine, error));
        request->machine = given->machine;
        KF_TRY(kf_setups_add_machine(&request->setups, given->machine, error));
    }
    return kf_setups_override(&request->setups, given->driver, NULL, error);
}

static int diagnose(options *given) {
    kf_error error;
    kf_diagnosis diagnosis;
    given->request.check =
        (kf_check_options){.gaps = (const kf_gap *const *)given->gaps.items, .gap_count = given->gaps.count};
    if (choose_environment(given, &error) != KF_OK || choose_gpus(given, &error) != KF_OK ||
        kf_diagnose(&given->pool, &given->request, &diagnosis, &error) != KF_OK)
        return complain("%s", error.message);
    kf_text out = {0};
    if (given->json)
        kf_json_write(&out, kf_diagnosis_json(&diagnosis), false);
    else
        kf_diagnosis_write_text(&out, output_style(), &diagnosis);
    kf_text page = {0};
    if (given->html_path)
        kf_diagnosis_write_html(&page, &diagnosis);
    const bool saved = !given->html_path || write_page(given->html_path, &page);
    return finish(&out, saved ? kf_diagnosis_exit_status(&diagnosis) : EXIT_TROUBLE);
}

int run_doctor(command_call *call) {
    options given = {.request.system = kf_own_system()};
    const int status = read_request(call, &given) ? diagnose(&given) : call->status;
    kf_machine_free(given.machine);
    kf_gap_list_free(&given.gaps);
    free(given.request.setups.items);
    kf_pool_free(&given.pool);
    return status;
}
