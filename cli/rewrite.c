#include "report/rewrite.h"
#include "commands.h"
#include "fleet.h"
#include "gate/package_rules.h"
#include "inputs.h"
#include "interruption.h"
#include "options.h"
#include "page.h"
#include "probe.h"
#include "progress.h"
#include "report/check.h"
#include "report/json.h"
#include "system.h"
#include "target/target.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MACHINE_HELP                                                                                         \
    "The machine, by default this one:\n"                                                                    \
    "  --gpu GPU          8.6, sm_86, h100, 'GeForce RTX 5090' or gfx90a; repeatable, or with commas\n"      \
    "  --driver VERSION   535.104.05, 535, r535, or its CUDA version, 12.2\n"                                \
    "  --fleet FILE       many machines, as for check\n\n"                                                   \
    "The result, of which one is required:\n"                                                                \
    "  --output PATH      a file for a file, and a folder for a folder or for several paths\n"               \
    "  --in-place         replace each file, by renaming\n"                                                  \
    "  --dry-run          only say what would be done\n\n"

#define REPORT_HELP                                                                                          \
    "  --layers HOW       gzip or zstd, for the layers of an image that change; by default as they were\n"   \
    "  --verbose          list every file\n"                                                                 \
    "  --json             print JSON\n\n"                                                                    \
    "Exit status: 0 when done; 1 when a named GPU cannot run the result; 2 for a wrong call, or a file "     \
    "that\n"                                                                                                 \
    "cannot be read or written.\n"

static const char slim_help[] =
    "Usage: kernfit slim PATH... --output PATH|--in-place|--dry-run [OPTION]...\n"
    "Drops the device code that no named GPU would load from libraries, programs, objects, wheels,\n"
    "conda packages, folders and container images.\n\n" MACHINE_HELP "Other options:\n"
    "  --targets LIST     keep these, not a GPU's: sm_80,compute_90 or '8.0;9.0+PTX' or nvcc's flags\n"
    "  --keep-ptx         also keep the PTX that future GPUs would use\n"
    "  --compress         recompress with zstd, except for older drivers; with --gpu all, drop nothing\n"
    "  --deep             also zero such code in data sections, and remove loose code files for other "
    "GPUs\n"
    "  --html FILE        also write one web page, with a chart of where the bytes go\n" REPORT_HELP;

static const char repair_help[] =
    "Usage: kernfit repair PATH... --output PATH|--in-place|--dry-run [OPTION]...\n"
    "Compiles the PTX that a named GPU would take with ptxas, and adds the machine code. That cures error "
    "222\n"
    "and a slow first start, with no source code.\n\n" MACHINE_HELP "Other options:\n"
    "  --ptxas FILE       the ptxas to use; by default the environment's, conda's or a "
    "toolkit's\n" REPORT_HELP;

typedef struct request {
    kf_pool *pool;
    kf_rewrite_options options;
    const char *driver, *fleet_path, *html_path, *targets;
    kf_fleet fleet;
    bool repairs, in_place, all_gpus, verbose, json;
} request;

static kf_status parse_layers(void *place, const char *text, kf_error *error) {
    const bool is_zstd = strcmp(text, "zstd") == 0;
    *(kf_layer_compression *)place = is_zstd ? KF_LAYERS_ZSTD : KF_LAYERS_GZIP;
    return is_zstd || strcmp(text, "gzip") == 0
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_ARGUMENT, "--layers takes gzip or zstd");
}

/* clang-format off */
#define SHARED_OPTIONS(asked)                                              \
    {"gpu", .gpus = &(asked).options.setups, .flag = &(asked).all_gpus},   \
    {"driver", .once = &(asked).driver},                                   \
    {"fleet", .once = &(asked).fleet_path},                                \
    {"output", .once = &(asked).options.output},                           \
    {"layers", .parse = parse_layers, .place = &(asked).options.layers},   \
    {"in-place", .flag = &(asked).in_place},                               \
    {"dry-run", .flag = &(asked).options.dry_run},                         \
    {"verbose", .flag = &(asked).verbose},                                 \
    {"json", .flag = &(asked).json}
/* clang-format on */

static bool take_request(const command_call *call, request *asked) {
    kf_rewrite_options *options = &asked->options;
    options->paths = call->operands;
    if (options->output && !*options->output)
        return !complain("--output needs a value");
    if (asked->html_path && !may_write_page(asked->html_path))
        return false;
    if (!options->paths.count)
        return !complain("%s needs a file, package, folder or image; see kernfit %s --help", call->name,
                         call->name);
    if (options->output && asked->in_place)
        return !complain("--output and --in-place each say where the result goes; give one");
    if (!options->output && !asked->in_place && !options->dry_run)
        return !complain("%s needs --output PATH, --in-place or --dry-run", call->name);
    if (asked->fleet_path && options->setups.count)
        return !complain("--fleet names the GPUs, so --gpu cannot go with it");
    if (asked->targets && (asked->fleet_path || options->setups.count))
        return !complain("--targets says what to keep, so --gpu and --fleet cannot go with it");
    options->keeps_all = asked->all_gpus && !asked->repairs;
    return true;
}

static kf_status use_targets(request *asked, kf_error *error) {
    kf_target_list *list = &asked->options.targets;
    KF_TRY(kf_target_list_parse(asked->targets, 0, list, error));
    for (size_t i = 0; i < list->targets.count; i++) {
        const kf_target target = list->targets.items[i];
        const bool is_amd = target.kind == KF_CODE_AMD;
        if (kf_target_vendor(target) != KF_VENDOR_NVIDIA && (!is_amd || target.suffix))
            continue;
        const kf_target gpu = is_amd ? target : (kf_target){.kind = KF_CODE_SASS, .arch = target.arch};
        kf_setups_add(asked->pool, &asked->options.setups, (kf_setup){.gpu.target = gpu});
    }
    return asked->options.setups.count
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_ARGUMENT, "--targets must name the target of at least one GPU");
}

static kf_status choose_setups(request *asked, kf_error *error) {
    kf_setups *setups = &asked->options.setups;
    if (asked->targets)
        KF_TRY(use_targets(asked, error));
    else if (asked->fleet_path)
        KF_TRY(use_fleet(asked->pool, asked->fleet_path, asked->driver, &asked->fleet, setups, error));
    else if (!setups->count)
        KF_TRY(add_every_gpu_of_this_machine(asked->pool, setups, error));
    if (!setups->count)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "the fleet has no usable GPU");
    return kf_setups_override(setups, asked->driver, NULL, error);
}

/* A file that fails alone may be one that its package does not need, which only `check` can tell. */
static kf_status check_results(const request *asked, const kf_rewrite_report *report, kf_text *explanation,
                               bool *all_run, kf_error *error) {
    const kf_inputs inputs = {.paths = {.items = report->results.items, .count = report->results.count},
                              .system = kf_own_system()};
    const kf_questions questions = {.setups = asked->options.setups.items,
                                    .setup_count = asked->options.setups.count,
                                    .only_vendors_found = asked->all_gpus,
                                    .with_cuda_compat = true};
    kf_survey survey;
    kf_decision decision = {0};
    kf_status status = kf_survey_run(&inputs, &questions, &survey, error);
    if (status == KF_OK)
        kf_apply_package_rules(&survey, &inputs, false);
    if (status == KF_OK)
        decision = kf_decide(asked->pool, &survey, &(kf_gate){0});
    *all_run = decision.verdict < KF_VERDICT_PARTIAL;
    if (status == KF_OK && !*all_run)
        kf_check_write_text(explanation, &(kf_check_report){.survey = &survey,
                                                            .decision = &decision,
                                                            .subject = inputs.paths.items[0],
                                                            .overview = asked->all_gpus,
                                                            .style = output_style()});
    kf_survey_free(&survey);
    return status;
}

static int print_report(const request *asked, const kf_rewrite_report *report) {
    kf_rewrite_summary summary = {&asked->options, report,        asked->repairs, true,
                                  asked->verbose,  output_style()};
    size_t failures = 0;
    bool is_undone = false;
    for (size_t i = 0; i < report->files.count; i++) {
        const kf_change *change = &report->files.items[i];
        if (change->fate == KF_FATE_FAILED)
            failures += !!complain("%s: %s", change->path, kf_text_string(&change->reason));
        summary.all_run &= !change->may_not_run;
        is_undone |= change->was_not_repaired;
    }
    kf_text out = {0};
    kf_text explanation = {0};
    kf_error error;
    const bool has_results = !failures && !(asked->repairs && asked->options.dry_run);
    if (!summary.all_run && has_results &&
        check_results(asked, report, &explanation, &summary.all_run, &error) != KF_OK)
        failures += !!complain("%s", error.message);
    if (asked->json)
        kf_json_write(&out, kf_rewrite_json(&summary), false);
    else if (!failures || failures < report->files.count)
        kf_rewrite_write_text(&out, &summary);
    if (!asked->json && explanation.size)
        kf_text_add(&out, "\nA named GPU cannot run the result:\n%s", kf_text_string(&explanation));
    if (asked->html_path) {
        kf_text page = {0};
        kf_rewrite_write_html(&page, &summary);
        failures += !write_page(asked->html_path, &page);
    }
    kf_text_free(&explanation);
    const int status_if_runs = is_undone ? EXIT_TROUBLE : EXIT_RUNS;
    return finish(&out, failures ? EXIT_TROUBLE : summary.all_run ? status_if_runs : EXIT_DOES_NOT_RUN);
}

typedef kf_status rewrite_function(const kf_rewrite_options *options, kf_rewrite_report *report,
                                   kf_error *error);

static int rewrite_and_report(request *asked, rewrite_function *rewrite) {
    kf_error error;
    if (choose_setups(asked, &error) != KF_OK)
        return complain("%s", error.message);
    if (asked->options.dry_run)
        asked->options.output = NULL;
    asked->options.progress = isatty(STDERR_FILENO) ? show_progress_bar : NULL;
    kf_rewrite_report report;
    watch_for_interruption();
    const kf_status status = rewrite(&asked->options, &report, &error);
    stop_watching();
    end_progress();
    const int exit_status = status == KF_OK ? print_report(asked, &report) : complain("%s", error.message);
    kf_rewrite_report_free(&report);
    return exit_status;
}

static int run(command_call *call, const char *help, const option_row *options, request *asked) {
    asked->pool = call->pool;
    return read_options(call, help, options) && take_request(call, asked)
               ? rewrite_and_report(asked, asked->repairs ? kf_repair : kf_slim)
               : call->status;
}

int run_slim(command_call *call) {
    request asked = {0};
    const option_row options[] = {
        SHARED_OPTIONS(asked),
        {"html", .once = &asked.html_path},
        {"targets", .once = &asked.targets},
        {"keep-ptx", .flag = &asked.options.keep_ptx},
        {"compress", .flag = &asked.options.compress},
        {"deep", .flag = &asked.options.deep},
        {0},
    };
    const int status = run(call, slim_help, options, &asked);
    free(asked.options.targets.targets.items);
    return status;
}

int run_repair(command_call *call) {
    request asked = {.repairs = true};
    const option_row options[] = {SHARED_OPTIONS(asked), {"ptxas", .once = &asked.options.ptxas}, {0}};
    return run(call, repair_help, options, &asked);
}
