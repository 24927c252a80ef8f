#include "doctor/doctor.h"
#include "commands.h"
#include "doctor/fleet.h"
#include "doctor/try.h"
#include "gate/expect.h"
#include "image/container.h"
#include "locks.h"
#include "options.h"
#include "page.h"
#include "probe.h"
#include "report/diagnosis.h"
#include "report/json.h"
#include "subject.h"
#include "system.h"
#include "tree/leftovers.h"

#include <stdlib.h>

static const char help[] =
    "Usage: kernfit doctor [ENV] [OPTION]...\n"
    "Says why the GPU does not work in an environment, and prints the command that cures it. ENV is a\n"
    "venv, uv, conda or pixi environment, or a plain folder or program; by default the active environment.\n"
    "It may also be a container image, as a file, an OCI layout or a reference such as docker://NAME.\n"
    "Before installing, ENV may be uv.lock, pylock.toml, poetry.lock, pixi.lock or a requirements file.\n"
    "It imports and changes nothing without --try, and only --fetch and a reference use the network.\n\n"
    "  --gpu GPU          instead of this machine's: 8.6, h100, 'GTX 1080' or gfx90a; repeatable\n"
    "  --driver VERSION   535.104.05, 535, or its CUDA version, 12.2; with --gpu, new enough by default\n"
    "  --fleet FILE       many machines, as for check: says which can run it, and what would serve the most\n"
    "  --try              also run a short trial of each package on this machine's GPU, as run watches it\n"
    "  --package NAME     only this package and what it needs; repeatable\n"
    "  --python PATH      the interpreter whose packages to examine\n"
    "  --pid N            the libraries and variables of a running process\n"
    "  --extra NAME       for a lock: an extra or a dependency group, or pixi's environment; repeatable\n"
    "  --python-version X.Y  for a lock: the Python that it will be installed for\n"
    "  --fetch            for a lock: download the wheels that the catalogue lacks, and examine them\n"
    "  --expect FILE      gaps that you accept\n"
    "  --html FILE        also write the report as one web page\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 when there is no error, 1 when there is one, and 2 when it cannot tell.\n";

typedef struct options {
    kf_pool *pool;
    kf_doctor_request request;
    subject subject;
    lock_options lock;
    const char *driver, *html_path, *fleet_path;
    kf_fleet fleet;
    kf_gap_list gaps;
    kf_machine *machine;
    kf_trials trials;
    bool tries, all_gpus, json;
} options;

static kf_status read_gaps(void *place, const char *path, kf_error *error) {
    options *given = place;
    return kf_gap_list_read(given->pool, &given->gaps, path, error);
}

static bool ask_for_trials(options *given) {
    const kf_system own = kf_own_system();
    const char *limit = kf_variable(&own, "KERNFIT_TRIAL_TIMEOUT");
    char *end = NULL;
    const long seconds = limit && *limit ? strtol(limit, &end, 10) : KF_TRIAL_SECONDS;
    if (given->request.setups.count || given->all_gpus || given->driver || given->fleet_path ||
        given->subject.pid)
        return !complain(
            "--try runs on this machine, so --gpu, --driver, --fleet and --pid cannot go with it");
    if (seconds < 1 || seconds > INT_MAX || (end && *end))
        return !complain("KERNFIT_TRIAL_TIMEOUT must be a whole number of seconds, and is '%s'", limit);
    given->trials = (kf_trials){(unsigned)seconds, restore_process};
    given->request.after_checks = kf_try_packages;
    given->request.context = &given->trials;
    return true;
}

static bool read_request(command_call *call, options *given) {
    const option_row rows[] = {
        {"gpu", .gpus = &given->request.setups, .flag = &given->all_gpus},
        {"driver", .once = &given->driver},
        {"fleet", .once = &given->fleet_path},
        {"try", .flag = &given->tries},
        {"package", .each = &given->request.packages},
        {"python", .once = &given->subject.python},
        {"pid", .once = &given->subject.pid},
        {"python-version", .parse = parse_python_version, .place = &given->lock.target.python},
        {"extra", .each = &given->lock.target.extras},
        {"fetch", .flag = &given->lock.fetch},
        {"expect", .parse = read_gaps, .place = given},
        {"html", .once = &given->html_path},
        {"json", .flag = &given->json},
        {0},
    };
    if (!read_options(call, help, rows) || (given->html_path && !may_write_page(given->html_path)))
        return false;
    given->subject.place = call->operands.count ? call->operands.items[0] : NULL;
    if (call->operands.count + !!given->subject.python + !!given->subject.pid > 1)
        return !complain("doctor examines one environment: give one of ENV, --python and --pid");
    if (given->tries && !ask_for_trials(given))
        return false;
    if (given->fleet_path && given->request.setups.count)
        return !complain("--fleet names the GPUs, so --gpu cannot go with it");
    return !given->all_gpus ||
           !complain("doctor needs particular GPUs; kernfit check --gpu all shows every type");
}

static kf_status choose_gpus(options *given, kf_error *error) {
    kf_doctor_request *request = &given->request;
    if (!request->setups.count) {
        KF_TRY(probe_as_process(given->subject.pid ? &request->locations.items->system.variables : NULL,
                                &given->machine, error));
        request->system_root = system_root();
        request->machine = given->machine;
        kf_setups_add_machine(given->pool, &request->setups, given->machine);
    }
    return kf_setups_override(&request->setups, given->driver, NULL, error);
}

static kf_status judge(options *given, kf_diagnosis *diagnosis, kf_error *error) {
    if (given->fleet_path) {
        KF_TRY(kf_fleet_read(given->pool, given->fleet_path, given->driver, &given->fleet, error));
        KF_TRY(load_lock(given->pool, &given->lock, &given->request, &given->fleet.setups, error));
        return kf_diagnose_fleet(given->pool, &given->request, &given->fleet, diagnosis, error);
    }
    KF_TRY(choose_gpus(given, error));
    KF_TRY(load_lock(given->pool, &given->lock, &given->request, &given->request.setups, error));
    return kf_diagnose(given->pool, &given->request, diagnosis, error);
}

static void offer_trial(const options *given, kf_diagnosis *diagnosis) {
    const kf_locations *all = &given->request.locations;
    if (!KF_ON_WINDOWS && given->machine && !given->tries && !given->driver && !given->subject.pid &&
        diagnosis->setups.count && diagnosis->packages.count && !kf_error_count(&diagnosis->findings) &&
        all->count == 1 && all->items->python.program && !kf_is_root(all->items->system.tree))
        KF_APPEND(given->pool, diagnosis->notes,
                  "Only files were read. With --try, each package also runs on the GPU.");
}

static int diagnose(options *given) {
    kf_error error;
    kf_diagnosis diagnosis;
    given->request.check = (kf_check_options){.gaps = given->gaps.items, .gap_count = given->gaps.count};
    if (choose_subject(given->pool, &given->subject, &given->request, &error) != KF_OK ||
        judge(given, &diagnosis, &error) != KF_OK ||
        kf_containers_verify(given->request.image, &error) != KF_OK)
        return complain("%s", error.message);
    offer_trial(given, &diagnosis);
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
    options given = {.pool = call->pool};
    const int status = read_request(call, &given) ? diagnose(&given) : call->status;
    kf_containers_close(given.request.image);
    kf_machine_free(given.machine);
    if (given.lock.fetched)
        kf_remove_leftovers_in(given.lock.fetched);
    return status;
}
