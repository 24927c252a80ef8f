#include "check.h"
#include "command.h"
#include "devices.h"
#include "doctor.h"
#include "explain.h"
#include "extract.h"
#include "flags.h"
#include "inspect.h"
#include "interruption.h"
#include "rewrite.h"
#include "support/memory.h"
#include "system.h"

#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"doctor", run_doctor, "say why the GPU does not work in an environment, and what cures it"},
    {"explain", run_explain, "say what an error, or a pasted report, means"},
    {"check", run_check, "tell whether files run on this machine's GPUs, or on those named"},
    {"inspect", run_inspect, "show the device code in files"},
    {"extract", run_extract, "write the images in files out, decompressed"},
    {"devices", run_devices, "show this machine's driver and GPUs"},
    {"flags", run_flags, "print the fewest compiler flags that cover some GPUs"},
    {"slim", run_slim, "drop the device code that no named GPU would load"},
    {"repair", run_repair, "add machine code that is compiled from a binary's own PTX"},
    {NULL, NULL, NULL},
};

static int print_commands(void) {
    kf_text out = {0};
    kf_text_add(&out, "kernfit tells whether a GPU binary will run on a GPU and driver, and if not, why.\n\n"
                      "Usage: kernfit COMMAND [OPTION]...\n\n");
    for (size_t i = 0; commands[i].name; i++)
        kf_text_add(&out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    kf_text_add(&out, "\nEvery command takes --json and --help. kernfit --version prints the version.\n");
    return finish(&out, EXIT_RUNS);
}

int main(int argc, char **argv) {
    prepare_process(argc, argv);
    kf_exit_when_memory_runs_out();
    if (argc < 2)
        return complain("name a command. If the GPU does not work here, run: kernfit doctor. For a binary: "
                        "kernfit check FILE. See kernfit --help");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        return print_commands();
    if (strcmp(argv[1], "--version") == 0)
        return print_help("kernfit " KF_VERSION_TEXT "\n");
    for (size_t i = 0; commands[i].name; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return run_guarded(commands[i].run, argc - 1, argv + 1);
    return complain("there is no command '%s'; see kernfit --help", argv[1]);
}
