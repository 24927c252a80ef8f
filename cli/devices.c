#include "report/devices.h"
#include "commands.h"
#include "options.h"
#include "probe.h"
#include "system.h"

static const char help[] =
    "Usage: kernfit devices [OPTION]...\n"
    "Shows this machine's driver and its NVIDIA and AMD GPUs, or why none can be used.\n\n"
    "  --quick       only names, capabilities and memory; starts CUDA only where NVML cannot tell\n"
    "  --nvml-only   like --quick, but never starts CUDA, and says what stays in doubt\n"
    "  --attributes  also list every driver attribute by its number\n"
    "  --context     measure free memory in a context on each GPU, for machines without NVML\n"
    "  --json        print JSON; with --quick, one line that check --fleet reads\n\n"
    "KERNFIT_DRIVER_TIMEOUT is how many seconds to wait for the driver (30).\n"
    "Exit status: 0 when a GPU is usable, 1 when none is, 2 for a wrong call.\n";

typedef struct request {
    bool quick, nvml_only, attributes, context, json;
} request;

static int report(const request *asked) {
    kf_machine *machine;
    kf_error error;
    const kf_probe_options options = {
        .full = !asked->quick, .create_context = asked->context, .include_amd = true};
    const kf_status status = asked->quick && !asked->nvml_only
                                 ? probe_this_machine(&machine, &error)
                                 : probe_with_options(options, &machine, &error);
    if (status != KF_OK)
        return complain("%s", error.message);
    char host[HOST_NAME_SIZE];
    const kf_devices_report content = {.machine = machine,
                                       .host = read_host_name(host),
                                       .brief = asked->quick,
                                       .attributes = asked->attributes};
    kf_text out = {0};
    (asked->json ? kf_devices_write_json : kf_devices_write_text)(&out, &content);
    const bool usable = machine->state == KF_MACHINE_OK;
    kf_machine_free(machine);
    return finish(&out, usable ? EXIT_RUNS : EXIT_DOES_NOT_RUN);
}

int run_devices(command_call *call) {
    request asked = {0};
    const option_row options[] = {
        {"quick", .flag = &asked.quick},
        {"nvml-only", .flag = &asked.nvml_only},
        {"attributes", .flag = &asked.attributes},
        {"context", .flag = &asked.context},
        {"json", .flag = &asked.json},
        {0},
    };
    if (!read_options(call, help, options))
        return call->status;
    if (call->operands.count)
        return complain("devices does not take '%s'; see kernfit devices --help", call->operands.items[0]);
    asked.quick |= asked.nvml_only;
    if (asked.quick && (asked.attributes || asked.context))
        return complain("--%s needs the full probe, so it cannot go with --%s",
                        asked.context ? "context" : "attributes", asked.nvml_only ? "nvml-only" : "quick");
    return report(&asked);
}
