#include "report/flags.h"
#include "commands.h"
#include "fleet.h"
#include "options.h"
#include "probe.h"

static const char help[] =
    "Usage: kernfit flags [OPTION]...\n"
    "Prints the fewest compiler flags that run natively on this machine's GPUs, or on those named.\n"
    "Which toolkits can build them goes to standard error.\n\n"
    "  --gpu GPU          8.6, sm_86, h100, 'GeForce RTX 5090', gfx90a or all; repeatable, or with commas\n"
    "  --fleet FILE       also the GPUs and drivers of these machines, as for check\n"
    "  --driver VERSION   the oldest driver to run on: 535.104.05, 535, r535, or its CUDA version, 12.2\n"
    "  --for TOOL         nvcc (the default), cmake, torch or clang\n"
    "  --toolkit VERSION  the CUDA toolkit that will build them\n"
    "  --no-ptx           leave out the PTX for future GPUs\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 when one build with these flags will do, 1 when it will not, 2 for a wrong call.\n";

typedef struct request {
    kf_pool *pool;
    kf_setups setups;
    kf_flags_options options;
    kf_tool tool;
    const char *driver, *fleet_path;
    kf_fleet fleet;
    bool all_gpus, json;
} request;

static kf_status parse_tool(void *tool, const char *name, kf_error *error) {
    return kf_tool_parse(name, tool, error);
}

static bool read_request(command_call *call, request *asked) {
    const option_row options[] = {
        {"gpu", .gpus = &asked->setups, .flag = &asked->all_gpus},
        {"fleet", .once = &asked->fleet_path},
        {"driver", .once = &asked->driver},
        {"for", .parse = parse_tool, .place = &asked->tool},
        {"toolkit", .parse = parse_toolkit, .place = &asked->options.toolkit},
        {"no-ptx", .flag = &asked->options.no_ptx},
        {"json", .flag = &asked->json},
        {0},
    };
    return read_options(call, help, options) &&
           (!call->operands.count ||
            !complain("flags does not take '%s'; name GPUs with --gpu", call->operands.items[0]));
}

static kf_status use_this_machine(kf_pool *pool, kf_setups *setups, kf_error *error) {
    KF_TRY(add_gpus_of_this_machine(pool, setups, error));
    kf_setups_keep_first_vendor(setups);
    return KF_OK;
}

static int print_flags(const request *asked, const kf_flags *flags) {
    kf_text out = {0};
    if (asked->json) {
        kf_json_write(&out, kf_flags_json(flags, asked->tool), false);
    } else {
        kf_text_add_flags(&out, asked->tool, flags->targets.items, flags->targets.count, flags->ptx);
        kf_text_add(&out, "\n");
    }
    const int status = finish(&out, flags->sufficient ? EXIT_RUNS : EXIT_DOES_NOT_RUN);
    for (size_t i = 0; !asked->json && i < flags->notes.count; i++)
        complain("%s", flags->notes.items[i]);
    return status;
}

/* Says which machines the flags may not cover, since their GPUs are not known. */
static void note_broken_machines(const kf_fleet *fleet, kf_flags *flags) {
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        const kf_unjudged *group = &fleet->unjudged.items[i];
        if (!group->broken)
            continue;
        kf_text text = {0};
        kf_text_add(&text, "Left out as %s, with no GPU to go by, ", group->state);
        kf_text_add_hosts(&text, &group->hosts, true);
        KF_HEAP_APPEND(flags->notes, kf_text_take(&text));
    }
}

/* An AMD GPU that is only ever beside one of NVIDIA's, as in a Ryzen, does not make a second build necessary.
 */
static kf_status add_fleet(request *asked, kf_error *error) {
    const size_t named = asked->setups.count;
    KF_TRY(use_fleet(asked->pool, asked->fleet_path, asked->driver, &asked->fleet, &asked->setups, error));
    if (!kf_setups_have_both_vendors(&asked->fleet.setups))
        return KF_OK;
    size_t kept = named;
    for (size_t i = named; i < asked->setups.count; i++)
        if (asked->setups.items[i].gpu.target.kind != KF_CODE_AMD ||
            asked->setups.items[i].one_vendor_hosts.count)
            asked->setups.items[kept++] = asked->setups.items[i];
    asked->setups.count = kept;
    return KF_OK;
}

static kf_status plan(request *asked, kf_flags *flags, kf_error *error) {
    if (asked->fleet_path && asked->all_gpus)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "--gpu all cannot go with --fleet");
    if (asked->fleet_path)
        KF_TRY(add_fleet(asked, error));
    else if (!asked->setups.count)
        KF_TRY(use_this_machine(asked->pool, &asked->setups, error));
    KF_TRY(kf_setups_override(&asked->setups, asked->driver, NULL, error));
    KF_TRY(kf_setups_plan_flags(&asked->setups, asked->all_gpus, asked->options, flags, error));
    note_broken_machines(&asked->fleet, flags);
    return KF_OK;
}

static int answer(request *asked) {
    kf_flags flags = {0};
    kf_error error;
    const int status =
        plan(asked, &flags, &error) == KF_OK ? print_flags(asked, &flags) : complain("%s", error.message);
    kf_flags_free(&flags);
    return status;
}

int run_flags(command_call *call) {
    request asked = {.pool = call->pool};
    return read_request(call, &asked) ? answer(&asked) : call->status;
}
