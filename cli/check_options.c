#include "check_options.h"

#include "inputs.h"
#include "page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char help[] =
    "Usage: kernfit check PATH... [OPTION]...\n"
    "       kernfit check --package NAME [OPTION]...\n"
    "       kernfit check --targets LIST [OPTION]...\n"
    "Tells whether the device code in files, folders and archives runs on this machine's GPUs, or on\n"
    "those named. A PATH of - is standard input.\n\n"
    "The machine:\n"
    "  --gpu GPU          8.6, sm_86, h100, 'GeForce RTX 5090', gfx90a or all; repeatable, or with commas\n"
    "  --driver VERSION   535.104.05, 535, its CUDA version (12.2) or 'JetPack 6.2'; with --gpu, new enough\n"
    "                     by default\n"
    "  --fleet FILE       many machines: the output of kernfit devices --quick --json, sinfo, scontrol,\n"
    "                     kubectl or nvidia-smi, or CSV with host, gpu and driver; - is standard input\n"
    "  --jit force|off    as CUDA_FORCE_PTX_JIT=1 or CUDA_DISABLE_PTX_JIT=1\n"
    "  --try              also load each module through this machine's driver\n\n"
    "The code:\n" INPUT_HELP
    "  --kernel PATTERN   judge only the modules with a kernel whose name holds this; * and ? work\n"
    "  --targets LIST     sm_80,compute_90 or '8.0;9.0+PTX' or '80-real;90' or nvcc's flags; alone, judge a\n"
    "                     build for them; with PATH, check that the files hold them all\n"
    "  --toolkit VERSION  that built those targets; by default, one that the driver supports\n"
    "  --compression HOW  of those targets: zstd, lz4 or none\n\n"
    "What passes:\n"
    "  --baseline FILE    inspect --json of an earlier release: fail only if a GPU or driver is lost, or "
    "the\n"
    "                     JIT is newly needed; --gpu and --driver name what still matters\n"
    "  --max-size SIZE    such as 100MiB: fail if a package is larger, and say which targets to drop; those\n"
    "                     that --gpu needs stay. Alone, check only the size\n"
    "  --expect FILE      gaps that the project accepts\n"
    "  --strict           modules for other GPUs count as missing, and there must be device code\n"
    "  --allow VERDICT    partial or unknown also exits 0; so does optional, for code that only newer GPUs\n"
    "                     load beside code for this one\n"
    "  --deny VERDICT     jit, unknown or none exits 1\n\n"
    "The report:\n"
    "  --modules          which image each module loads\n"
    "  --verbose          every file and GPU in full, with counts of modules and all build flags\n"
    "  --for SCHEDULER    with --fleet, print only what keeps jobs on the machines that pass, and exit 0 if\n"
    "                     any does: for slurm, the value of --exclude; for kubernetes, a pod's affinity\n"
    "  --for github       print annotations for GitHub Actions, and add to the job's summary\n"
    "  --quiet            or -q: print nothing if it passes, and otherwise the report on standard error\n"
    "  --html FILE        also write the report as one web page\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 for native, jit and none; 1 for partial and fails; 2 for unknown, a wrong call, or an\n"
    "input that cannot be read.\n";

static bool is_word(const char *text, size_t size, const char *word) {
    return strlen(word) == size && strncasecmp(word, text, size) == 0;
}

static kf_status parse_verdicts(const char *choices, const char *list, unsigned *set, bool *optional,
                                kf_error *error) {
    do {
        const size_t size = strcspn(list, ",");
        kf_verdict verdict = KF_VERDICT_NONE;
        while (verdict < KF_VERDICT_FAILS && !is_word(list, size, kf_verdict_name(verdict)))
            verdict++;
        if (optional && is_word(list, size, "optional"))
            *optional = true;
        else if (verdict == KF_VERDICT_FAILS || verdict == KF_VERDICT_NATIVE)
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s, not '%.*s'", choices, (int)size, list);
        else
            *set |= 1U << verdict;
        list += size;
    } while (*list++);
    return KF_OK;
}

static kf_status parse_allowed(void *place, const char *list, kf_error *error) {
    kf_policy *policy = place;
    return parse_verdicts("--allow takes partial or unknown, or optional", list, &policy->allowed,
                          &policy->allows_optional, error);
}

static kf_status parse_denied(void *set, const char *list, kf_error *error) {
    return parse_verdicts("--deny takes jit, unknown or none", list, set, NULL, error);
}

static kf_status parse_compression(void *place, const char *name, kf_error *error) {
    static const char *const names[] = {"none", "lz4", "zstd"};
    for (size_t i = 0; i < KF_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0) {
            *(kf_compression *)place = (kf_compression)i;
            return KF_OK;
        }
    return KF_FAIL(error, KF_ERROR_ARGUMENT, "--compression takes zstd, lz4 or none, not '%s'", name);
}

static kf_status parse_size(void *place, const char *text, kf_error *error) {
    return kf_size_parse(text, place, error);
}

static kf_status parse_reader(void *place, const char *name, kf_error *error) {
    check_request *request = place;
    if (strcasecmp(name, "slurm") == 0)
        request->scheduler = SLURM;
    else if (strcasecmp(name, "kubernetes") == 0 || strcasecmp(name, "k8s") == 0)
        request->scheduler = KUBERNETES;
    else if (strcasecmp(name, "github") == 0)
        request->for_github = request->inputs.keeps_errors_for_report = true;
    else
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "--for takes slurm or kubernetes, or github, not '%s'",
                       name);
    return KF_OK;
}

static bool is_piped(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static kf_status read_gaps(void *place, const char *path, kf_error *error) {
    check_request *request = place;
    request->gaps_were_piped |= is_piped(path);
    return kf_gap_list_read(request->pool, &request->gaps, path, error);
}

static bool machines_agree(const check_request *request) {
    const kf_words *paths = &request->inputs.paths;
    if (request->fleet_path && request->setups.count)
        return !complain("--fleet names the GPUs, so --gpu cannot go with it");
    if (request->fleet_path && request->baseline_path)
        return !complain("--fleet and --baseline each name the machines; check against one at a time");
    if (request->trial && request->baseline_path)
        return !complain("--try loads files on this machine, so --baseline cannot go with it");
    if (request->scheduler && !request->fleet_path)
        return !complain("--for needs --fleet");
    if ((request->json || request->scheduler) && (request->quiet || request->for_github))
        return !complain(
            "--quiet and --for github replace the plain report, so neither goes with --json or a scheduler");
    if (request->scheduler && request->json)
        return !complain(
            "--for cannot go with --json, whose \"fleet\" holds the answers for both schedulers");
    if (request->max_size && (request->scheduler || request->inputs.targets))
        return !complain("--max-size needs files, and does not go with a scheduler");
    for (size_t i = 0; request->max_size && i < paths->count; i++)
        if (is_piped(paths->items[i]))
            return !complain("--max-size needs the file's path, and not a pipe");
    int readers = request->gaps_were_piped + is_piped(request->fleet_path) + is_piped(request->baseline_path);
    for (size_t i = 0; readers == 1 && i < paths->count; i++)
        readers += is_piped(paths->items[i]);
    return readers < 2 || !complain("standard input cannot be both of the things that are named -");
}

/* Beside files, the list is what they should hold. */
static bool take_claims(check_request *request) {
    kf_inputs *inputs = &request->inputs;
    if (request->kernel || request->trial || request->fleet_path || request->baseline_path ||
        request->html_path)
        return !complain("--targets beside files excludes --kernel, --try, --fleet, --baseline and --html");
    request->claims = (kf_claims){.text = inputs->targets, .toolkit = inputs->toolkit};
    inputs->targets = NULL;
    inputs->toolkit = 0;
    return true;
}

static bool store_options(command_call *call, check_request *request) {
    const option_row options[] = {
        {"gpu", .gpus = &request->setups, .flag = &request->all_gpus},
        {"driver", .once = &request->driver},
        {"fleet", .once = &request->fleet_path},
        {"jit", .once = &request->jit},
        {"try", .flag = &request->trial},
        INPUT_OPTIONS(&request->inputs),
        {"kernel", .once = &request->kernel},
        {"targets", .once = &request->inputs.targets},
        {"toolkit", .parse = parse_toolkit, .place = &request->inputs.toolkit},
        {"compression", .parse = parse_compression, .place = &request->inputs.compression},
        {"baseline", .once = &request->baseline_path},
        {"max-size", .parse = parse_size, .place = &request->max_size},
        {"expect", .parse = read_gaps, .place = request},
        {"strict", .flag = &request->strict},
        {"allow", .parse = parse_allowed, .place = &request->policy},
        {"deny", .parse = parse_denied, .place = &request->policy.denied},
        {"modules", .flag = &request->modules},
        {"verbose", .flag = &request->verbose},
        {"for", .parse = parse_reader, .place = request},
        {"quiet", .flag = &request->quiet},
        {"html", .once = &request->html_path},
        {"json", .flag = &request->json},
        {0},
    };
    return read_options(call, help, options);
}

bool read_check_options(command_call *call, check_request *request) {
    if (!store_options(call, request) || (request->html_path && !may_write_page(request->html_path)))
        return false;
    kf_inputs *inputs = &request->inputs;
    kf_policy *policy = &request->policy;
    if (inputs->targets && (call->operands.count || inputs->packages.count) && !take_claims(request))
        return false;
    if (!inputs->targets && (inputs->toolkit || inputs->compression))
        return !complain("--toolkit and --compression describe --targets; a file shows its own");
    if (inputs->targets && request->kernel)
        return !complain("--kernel needs a file, since a list of targets names no kernels");
    if (request->trial &&
        (request->setups.count || request->driver || request->jit || request->fleet_path || inputs->targets))
        return !complain("--try loads files on this machine, so it excludes --gpu, --driver, --jit, --fleet "
                         "and --targets");
    if (policy->allowed & policy->denied)
        return !complain("--allow and --deny name the same verdict");
    policy->needs_device_code = request->strict || (policy->denied & 1U << KF_VERDICT_NONE);
    return take_paths(call, inputs) && machines_agree(request);
}

void free_check_request(check_request *request) {
    kf_claims_free(&request->claims);
    kf_machine_free(request->trial_machine);
}
