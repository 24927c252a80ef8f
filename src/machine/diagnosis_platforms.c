/* Causes and fixes where the driver is not a desktop Linux's: on WSL2, on a Jetson and on Windows. */
#include "machine/sentences.h"

#include "machine/variables.h"

/* A fork and a bad CUDA_DEVICE_ORDER fail alike everywhere. */
static bool is_fault_of_process(const kf_machine *machine) {
    return machine->cuda_error == KF_CUDA_NOT_INITIALIZED || kf_read_device_order() == KF_ORDER_INVALID;
}

static bool fails_in_driver(const kf_machine *machine) {
    return machine->state == KF_MACHINE_NO_DEVICE || machine->state == KF_MACHINE_DRIVER_MISMATCH ||
           machine->state == KF_MACHINE_COMPAT_UNSUPPORTED || machine->state == KF_MACHINE_DRIVER_ERROR;
}

static bool explain_on_wsl(kf_probe *probe) {
    if (!fails_in_driver(SUMMARY) || (probe->system.container && !probe->system.has_nodes))
        return false;
    /* WSL2's own libcuda has no driver number in its name. */
    if (probe->cuda.library.version[0] && !kf_probe_has_compat_library(probe)) {
        CAUSE("%s is from Linux driver %s, which cannot work on WSL2, and it hides the library that Windows "
              "provides.",
              SUMMARY->library, probe->cuda.library.version);
        FIX(probe->system.container
                ? "Remove the driver's libraries from the image."
                : "Remove the Linux driver (sudo apt purge 'libnvidia-compute-*' 'nvidia-driver-*'), or put "
                  "/usr/lib/wsl/lib first in LD_LIBRARY_PATH.");
        return true;
    }
    if (SUMMARY->state != KF_MACHINE_DRIVER_ERROR || is_fault_of_process(SUMMARY))
        return false;
    kf_probe_quote_error(probe);
    if (SUMMARY->cuda_error == KF_CUDA_NOT_FOUND && probe->system.container) {
        CAUSE("From driver 555 on, a container on WSL2 needs libnvdxgdmal.so.1, which older tools do not "
              "mount.");
        FIX("Update NVIDIA's container toolkit to 1.14.4 or newer, or Docker Desktop to 4.31 or newer.");
    } else {
        FIX("Run wsl --update. Update NVIDIA's driver in Windows, not in Linux, then run wsl --shutdown.");
    }
    return true;
}

static bool explain_on_jetson(kf_probe *probe) {
    if (SUMMARY->state == KF_MACHINE_NO_DRIVER && probe->cuda.library.failure[0])
        CAUSE("NVIDIA's driver library does not load: %s.", probe->cuda.library.failure);
    else if (SUMMARY->state == KF_MACHINE_NO_DRIVER)
        CAUSE("This is a Jetson, but its driver library, libcuda, was not found.");
    else if (fails_in_driver(SUMMARY) && !is_fault_of_process(SUMMARY))
        kf_probe_quote_error(probe);
    else
        return false;
    if (SUMMARY->library[0])
        CAUSE("The library is %s.", SUMMARY->library);
    if (kf_probe_has_compat_library(probe))
        FIX("Take that library off the search path, or use the cuda-compat package that is made for this "
            "JetPack.");
    else if (probe->system.container)
        FIX("Start the container with --runtime nvidia, from an image that is made for the host's JetPack.");
    else
        FIX("A Jetson's driver comes only with JetPack. Remove any desktop driver package, run sudo apt "
            "install --reinstall nvidia-l4t-cuda, and reboot.");
    return true;
}

static bool explain_on_windows(kf_probe *probe) {
    if (SUMMARY->state == KF_MACHINE_DRIVER_ERROR && kf_read_device_order() == KF_ORDER_INVALID)
        return false;
    switch (SUMMARY->state) {
    case KF_MACHINE_NO_DRIVER:
        if (probe->cuda.library.failure[0])
            CAUSE("NVIDIA's driver library does not load: %s.", probe->cuda.library.failure);
        else
            CAUSE("NVIDIA's driver library, nvcuda.dll, is not in the system folder.");
        break;
    case KF_MACHINE_NO_DEVICE: CAUSE("The driver finds no GPU."); break;
    case KF_MACHINE_DRIVER_MISMATCH:
    case KF_MACHINE_COMPAT_UNSUPPORTED:
    case KF_MACHINE_NO_PERMISSION:
    case KF_MACHINE_DRIVER_ERROR: kf_probe_quote_error(probe); break;
    case KF_MACHINE_PROHIBITED:
        CAUSE("The compute mode of every visible GPU is prohibited.");
        FIX("Run nvidia-smi --compute-mode=DEFAULT as an administrator.");
        return true;
    default: return false;
    }
    FIX("See that Device Manager shows an enabled NVIDIA GPU, install its driver, and restart Windows.");
    return true;
}

bool kf_probe_explain_platform(kf_probe *probe) {
    const kf_platform *system = &probe->system;
    if (system->windows)
        return explain_on_windows(probe);
    return system->wsl ? explain_on_wsl(probe) : system->jetson && explain_on_jetson(probe);
}
