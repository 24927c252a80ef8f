/* The quick probe: works out from NVML's view what cuInit would find, or why that cannot be known. */
#include "machine/probe.h"

#include "base/error.h"
#include "machine/variables.h"
#include "target/versions.h"

#include <string.h>

static kf_status settle(kf_probe *probe, kf_machine_state state, int cuda_error) {
    probe->machine->summary.state = state;
    probe->machine->summary.cuda_error = cuda_error;
    return KF_OK;
}

/* The file's name tells best. Failing that, each driver branch has its own CUDA version. */
static bool is_foreign_library(const kf_probe *probe) {
    const kf_driver *driver = &probe->machine->summary.driver;
    if (probe->cuda.library.version[0])
        return probe->system.wsl || strcmp(probe->cuda.library.version, driver->version) != 0;
    kf_driver module;
    if (kf_probe_has_compat_library(probe) || kf_driver_parse(driver->version, &module, NULL) != KF_OK)
        return true;
    return kf_driver_is_past_table(&module) ? driver->cuda < module.cuda : driver->cuda != module.cuda;
}

/* A refusal by NVML counts only where the system bears it out, since NVML itself may be what is broken. */
static bool refusal_settles(kf_probe *probe) {
    const kf_platform *system = &probe->system;
    const char *library_version = probe->cuda.library.version;
    const int result = probe->nvml.result;
    if (system->denied_node[0] && result != KF_NVML_MISSING)
        settle(probe, KF_MACHINE_NO_PERMISSION, 0);
    else if (result == KF_NVML_DRIVER_NOT_LOADED && !system->has_nodes && !system->module_version[0])
        settle(probe, KF_MACHINE_NO_DEVICE, KF_CUDA_NO_DEVICE);
    else if (result == KF_NVML_VERSION_MISMATCH && !kf_probe_has_compat_library(probe) && *library_version &&
             system->module_version[0] && strcmp(library_version, system->module_version) != 0)
        settle(probe, KF_MACHINE_DRIVER_MISMATCH, KF_CUDA_DRIVER_MISMATCH);
    else
        return false;
    return true;
}

static uint32_t doubts_about_starting(const kf_probe *probe) {
    const kf_platform *system = &probe->system;
    if (probe->nvml.result != KF_NVML_SUCCESS || system->jetson)
        return KF_DOUBT_NO_NVML;
    uint32_t doubts = is_foreign_library(probe) ? KF_DOUBT_COMPAT : 0;
    for (size_t i = 0; i < probe->nvml.gpus.count; i++) {
        if (probe->nvml.gpus.items[i].mig_enabled == 1)
            doubts |= KF_DOUBT_MIG;
        if (system->lacks_uvm || system->runs_mps || kf_read_device_order() == KF_ORDER_INVALID)
            doubts |= KF_DOUBT_SETUP;
    }
    return doubts;
}

static bool order_is_known(const kf_nvml_view *nvml) {
    const kf_device *gpus = nvml->gpus.items;
    for (size_t i = 1; i < nvml->gpus.count; i++)
        if (gpus[i].gpu.target.arch != gpus[0].gpu.target.arch ||
            strcmp(gpus[i].gpu.name, gpus[0].gpu.name) != 0)
            return kf_read_device_order() == KF_ORDER_PCI;
    return true;
}

static uint32_t doubts_about_order(const kf_probe *probe, const kf_selection *selection) {
    if (order_is_known(&probe->nvml) || (probe->visible_devices && !selection->by_index))
        return 0;
    return selection->count == probe->nvml.gpus.count ? KF_DOUBT_ORDER : KF_DOUBT_SELECTION;
}

static kf_status list_candidates(kf_probe *probe, kf_machine_state state, uint32_t doubts, kf_error *error) {
    probe->machine->summary.doubts = doubts;
    for (size_t i = 0; i < probe->nvml.gpus.count; i++)
        KF_TRY(kf_machine_add_device(&probe->machine, &probe->nvml.gpus.items[i], error));
    return settle(probe, state, 0);
}

kf_status kf_probe_predict(kf_probe *probe, kf_error *error) {
    const kf_nvml_view *nvml = &probe->nvml;
    if (refusal_settles(probe))
        return KF_OK;
    uint32_t doubts = doubts_about_starting(probe);
    if (doubts)
        return list_candidates(probe, KF_MACHINE_UNDECIDED, doubts, error);
    if (!nvml->gpus.count)
        return settle(probe, KF_MACHINE_NO_DEVICE, KF_CUDA_NO_DEVICE);

    kf_selection selection;
    kf_select_visible(&selection, probe->visible_devices, nvml->gpus.items, nvml->gpus.count);
    if (!selection.count)
        return settle(probe, KF_MACHINE_HIDDEN,
                      selection.repeats ? KF_CUDA_INVALID_DEVICE : KF_CUDA_NO_DEVICE);
    doubts = doubts_about_order(probe, &selection);
    if (doubts)
        return list_candidates(probe, KF_MACHINE_OK, doubts, error);
    for (size_t i = 0; i < selection.count; i++) {
        KF_TRY(kf_machine_add_device(&probe->machine, &nvml->gpus.items[selection.chosen[i]], error));
        probe->machine->devices[i].specs.ordinal = (int64_t)i;
    }
    return settle(probe, KF_MACHINE_OK, 0);
}
