#include "machine/probe.h"

#include "base/error.h"
#include "base/options.h"
#include "machine/variables.h"

#include <stdlib.h>
#include <string.h>

/* Stubs from before that error number existed fail with other numbers. */
static bool is_stub(const kf_libcuda *cuda, int version_result) {
    return version_result == KF_CUDA_STUB_LIBRARY ||
           (version_result && strstr(cuda->library.path, "/stubs/"));
}

/* It stays loaded, so this is only for a process that ends next. */
static void look_for_stub(kf_probe *probe) {
    kf_libcuda other;
    int version;
    if (kf_libcuda_open(&other, KF_LIBRARY_CUDA_LINK_NAME, probe->options.system_root) &&
        other.library.handle != probe->cuda.library.handle &&
        is_stub(&other, other.call.driver_version(&version)))
        memcpy(probe->link_name_stub, other.library.path, sizeof probe->link_name_stub);
}

/* Loads libcuda and reads its version, which needs no cuInit. False when that settles the state. */
static bool load_driver(kf_probe *probe) {
    kf_machine *machine = &probe->machine->summary;
    kf_libcuda *cuda = &probe->cuda;
    const char *root = probe->options.system_root;
    const bool found = kf_libcuda_open(cuda, KF_LIBRARY_CUDA, root);
    machine->state = KF_MACHINE_NO_DRIVER;
    if (!found && (cuda->library.failure[0] || !kf_libcuda_open(cuda, KF_LIBRARY_CUDA_LINK_NAME, root)))
        return false;
    int version = 0;
    const int result = cuda->call.driver_version(&version);
    const bool stub = is_stub(cuda, result);
    if (!found && !stub)
        return false; /* programs do not look for the driver under its link name */
    memcpy(machine->library, cuda->library.path, sizeof machine->library);
    if (stub) {
        machine->state = KF_MACHINE_STUB_DRIVER;
        machine->cuda_error = KF_CUDA_STUB_LIBRARY;
        return false;
    }
    machine->driver.cuda = result == KF_CUDA_SUCCESS ? version : 0;
    /* WSL2's libcuda takes its compiler from the Windows driver store, which is on no search path. */
    machine->driver.lacks_jit_compiler = !probe->system.wsl && !kf_library_has_jit_compiler();
    return true;
}

static void choose_driver_version(kf_probe *probe) {
    kf_driver *driver = &probe->machine->summary.driver;
    const char *version = probe->nvml.driver_version;
    if (!*version)
        version = probe->system.module_version;
    if (!*version)
        version = probe->system.jetson_release;
    if (!*version)
        version = probe->cuda.library.version;
    memcpy(driver->version, version, sizeof driver->version);
}

static void notice_prohibition(kf_machine_record *machine) {
    for (size_t i = 0; i < machine->summary.device_count; i++)
        if (machine->devices[i].specs.compute_mode != KF_COMPUTE_PROHIBITED)
            return;
    if (machine->summary.state == KF_MACHINE_OK)
        machine->summary.state = KF_MACHINE_PROHIBITED;
}

static kf_status find_gpus(kf_probe *probe, kf_error *error) {
    const kf_probe_options *options = &probe->options;
    if (!options->avoid_nvml)
        KF_TRY(kf_nvml_read(&probe->nvml, options->system_root, probe->exiting, error));
    choose_driver_version(probe);
    if (!options->full)
        KF_TRY(kf_probe_predict(probe, error));
    if (options->full || (probe->machine->summary.doubts & options->ask_driver_on))
        KF_TRY(kf_probe_ask_driver(probe, error));
    notice_prohibition(probe->machine);
    if (probe->exiting)
        look_for_stub(probe);
    return KF_OK;
}

typedef kf_status probe_step(kf_probe *probe, kf_error *error);

static kf_status fill_machine(kf_probe *probe, probe_step *add_amd, kf_error *error) {
    if (load_driver(probe))
        KF_TRY(find_gpus(probe, error));
    if (probe->machine->summary.state != KF_MACHINE_OK || probe->system.has_proprietary_module)
        kf_system_list_cards(&probe->cards, probe->options.system_root);
    kf_probe_diagnose(probe);
    return add_amd && probe->options.include_amd ? add_amd(probe, error) : KF_OK;
}

static kf_status run_probe(const kf_probe_options *options, bool exiting, probe_step *add_amd,
                           kf_machine **machine, kf_error *error) {
    if (!machine)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "kf_machine_probe needs a place for its result");
    *machine = NULL;
    kf_probe probe = {.visible_devices = getenv("CUDA_VISIBLE_DEVICES"), .nvml.result = KF_NVML_MISSING};
    probe.exiting = exiting;
    KF_OPTIONS_COPY(&probe.options, options, kf_probe_options, system_root);
    if (probe.options.create_context && !probe.options.full)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "only the full probe can create a context");
    if (!probe.options.system_root)
        probe.options.system_root = "";
    probe.machine = calloc(1, kf_machine_record_size(0));
    if (!probe.machine)
        return KF_FAIL_MEMORY(error);
    kf_read_jit_variables(&probe.machine->summary.driver);
    kf_system_read(&probe.system, probe.options.system_root);
    const kf_status status = fill_machine(&probe, add_amd, error);
    if (status == KF_OK)
        *machine = &probe.machine->summary;
    else
        free(probe.machine);
    kf_nvml_free(&probe.nvml);
    return status;
}

kf_status kf_machine_probe(const kf_probe_options *options, kf_machine **machine, kf_error *error) {
    return run_probe(options, false, kf_probe_add_amd, machine, error);
}

kf_status kf_machine_probe_nvidia(const kf_probe_options *options, kf_machine **machine, kf_error *error) {
    return run_probe(options, false, NULL, machine, error);
}

kf_status kf_machine_probe_before_exit(const kf_probe_options *options, kf_machine **machine,
                                       kf_error *error) {
    return run_probe(options, true, kf_probe_add_amd, machine, error);
}
