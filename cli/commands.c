#include "commands.h"

#include "catalogue/catalogue.h"
#include "tree/roots.h"

#include <string.h>

static const struct {
    const char *name;
    command_function *run;
    const char *summary;
} commands[] = {
    {"doctor", run_doctor, "say why the GPU does not work in an environment, and what cures it"},
    {"run", run_run, "run a program, and say which kernel or library failed, and why"},
    {"explain", run_explain, "say what an error, or a pasted report, means"},
    {"pick", run_pick, "print the command that installs the newest builds for some GPUs"},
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

/* Only the commands that ask the catalogue are stopped by a copy that cannot be read. */
static bool use_newer_catalogue(const char *command) {
    const kf_system own = kf_own_system();
    const char *path = kf_variable(&own, "KERNFIT_DATA");
    kf_error error;
    return !path || !*path || !kf_list_matches("doctor explain pick", command) ||
           kf_catalogue_use_file(path, &error) == KF_OK ||
           !complain("KERNFIT_DATA: %s: %s", path, error.message);
}

static int run_with_pool(command_function *run, int argc, char **argv) {
    if (!use_newer_catalogue(argv[0]))
        return EXIT_TROUBLE;
    kf_pool pool = {0};
    const int status = run(&(command_call){.pool = &pool, .name = argv[0], .argc = argc, .argv = argv});
    kf_pool_free(&pool);
    kf_catalogue_close();
    return status;
}

int run_command(int argc, char **argv) {
    if (argc < 1)
        return complain("name a command. If the GPU does not work here, run: kernfit doctor. For a binary: "
                        "kernfit check FILE. See kernfit --help");
    const char *name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_commands();
    if (strcmp(name, "--version") == 0)
        return print_help("kernfit " KF_VERSION_TEXT "\n");
    for (size_t i = 0; commands[i].name; i++)
        if (strcmp(name, commands[i].name) == 0)
            return run_with_pool(commands[i].run, argc, argv);
    return complain("there is no command '%s'; see kernfit --help", name);
}
