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

#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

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

/* Images of many MiB come and go. Their memory should serve the next one, on any thread: an arena for each
 * doubles it on many cores, and handing it back to the system costs a page fault for every 4 KiB. */
static void tune_allocator(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

/* The objects of a thin static library are all open while it is judged. */
static void allow_many_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    tune_allocator();
    allow_many_open_files();
    watch_json_memory();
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
