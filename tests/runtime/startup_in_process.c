/* Opens libraries, makes the start-up check, and prints tab-separated lines.
 *
 *     startup_in_process simple|full|targets|time [at=all|heap] [SETTING...] -- LIBRARY...
 */
#include "harness.h"

#include <dlfcn.h>
#include <link.h>
#include <time.h>
#include <unistd.h>

static const void *address;

static void print_simple(char **arguments, FILE *out) {
    const size_t size = (size_t)number_setting(arguments, "why_size", 2000);
    char *why = size ? malloc(size) : NULL;
    const int device = kf_usable_device(address, why, size);
    fprintf(out, "%d\t%s\n", device, why ? why : "");
    free(why);
}

static kf_machine *probe(void) {
    const kf_probe_options options = {.struct_size = sizeof options,
                                      .system_root = getenv("KERNFIT_SYSTEM_ROOT")};
    kf_machine *machine;
    REQUIRE(kf_machine_probe(&options, &machine, NULL) == KF_OK);
    return machine;
}

static void print_startup(const kf_startup *startup, FILE *out) {
    fprintf(out, "%d\t%d\t%d\t%s\n", startup->device, startup->on_any, startup->on_every, startup->why);
    const kf_usability *gpu;
    for (size_t i = 0; (gpu = kf_startup_gpu(startup, i)) != NULL; i++)
        fprintf(out, "%d\t%s\t%d\t%s\t%s\n", gpu->usable, kf_verdict_name(gpu->verdict), gpu->cuda_error,
                gpu->binary ? gpu->binary : "", gpu->why);
}

static void print_full(char **arguments, FILE *out) {
    kf_machine *machine = setting(arguments, "earlier_probe") ? probe() : NULL;
    const kf_check_options check = {.struct_size = sizeof check, .kernel = setting(arguments, "kernel")};
    const kf_startup_options options = {
        .struct_size = sizeof options,
        .check = &check,
        .machine = machine,
        .accept_partial = setting(arguments, "accept_partial"),
        .refuse_jit = setting(arguments, "refuse_jit"),
        .never_init = setting(arguments, "never_init"),
        .confirm = setting(arguments, "confirm"),
    };
    kf_startup *startup;
    kf_error error;
    if (kf_startup_check(address, &options, &startup, &error) == KF_OK)
        print_startup(startup, out);
    else
        fprintf(out, "error\t%d\t%s\n", error.status, error.message);
    kf_startup_free(startup);
    kf_machine_free(machine);
}

static void print_targets(char **arguments, FILE *out) {
    const size_t capacity = (size_t)number_setting(arguments, "capacity", 64);
    kf_target *targets = calloc(capacity, sizeof *targets);
    size_t count;
    REQUIRE(kf_compiled_targets(address, targets, capacity, &count, NULL) == KF_OK);
    fprintf(out, "%zu", count);
    char name[KF_TARGET_NAME_SIZE];
    for (size_t i = 0; i < count && i < capacity; i++)
        fprintf(out, "\t%s", kf_target_name(targets[i], name));
    fputc('\n', out);
    free(targets);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The seconds of the probe, and of the first check after it. */
static void print_time(FILE *out) {
    const double start = seconds_now();
    kf_machine *machine = probe();
    const double probed = seconds_now();
    const kf_startup_options options = {.struct_size = sizeof options, .machine = machine};
    kf_startup *startup;
    REQUIRE(kf_startup_check(address, &options, &startup, NULL) == KF_OK);
    const double checked = seconds_now();
    const kf_usability *gpu = kf_startup_gpu(startup, 0);
    fprintf(out, "%.6f\t%.6f\t%s\n", probed - start, checked - probed,
            gpu ? kf_verdict_name(gpu->verdict) : "no-gpu");
    kf_startup_free(startup);
    kf_machine_free(machine);
}

static void work(char **arguments, FILE *out) {
    if (setting(arguments, "simple"))
        print_simple(arguments, out);
    else if (setting(arguments, "targets"))
        print_targets(arguments, out);
    else if (setting(arguments, "time"))
        print_time(out);
    else
        print_full(arguments, out);
}

/* An address in the library. */
static const void *open_library(const char *path, bool delete) {
    void *handle = dlopen(path, RTLD_LAZY);
    struct link_map *map;
    REQUIRE(handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0);
    REQUIRE(!delete || unlink(path) == 0);
    return map->l_ld;
}

int main(int count, char **arguments) {
    int first = 1;
    while (first < count && strcmp(arguments[first++], "--") != 0)
        continue;
    for (int i = first; i < count; i++) {
        const void *inside = open_library(arguments[i], setting(arguments, "delete"));
        address = address ? address : inside;
    }
    void *heap = malloc(1);
    if (setting(arguments, "at=heap"))
        address = heap;
    else if (setting(arguments, "at=all"))
        address = NULL;
    run_in_threads(work, arguments);
    free(heap);
    return 0;
}
