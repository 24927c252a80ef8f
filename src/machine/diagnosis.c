/* From a state and the evidence around it to the likely cause, and its fix. */
#include "machine/sentences.h"

#include "machine/variables.h"
#include "target/chips.h"

#define GIVE_CONTAINER_GPUS                                                                                  \
    "docker run --gpus all, podman run --device nvidia.com/gpu=all, apptainer --nv, or an nvidia.com/gpu "   \
    "limit in Kubernetes."

enum { FIRST_BLACKWELL = 100 };

static bool needs_open_module(const kf_pci_card *card) {
    return card->vendor == KF_PCI_NVIDIA && kf_capability_of_pci_device(card->device) >= FIRST_BLACKWELL;
}

static bool explain_wrong_module(kf_probe *probe) {
    for (size_t i = 0; probe->system.has_proprietary_module && i < probe->cards.count; i++) {
        const kf_pci_card *card = &probe->cards.items[i];
        if (!needs_open_module(card) || (card->driver[0] && strcmp(card->driver, "nvidia") != 0))
            continue;
        CAUSE("The card at %s is a Blackwell or newer, which works only with the open kernel module, and the "
              "proprietary one is loaded.",
              card->address);
        FIX("Install the open kernel module, of driver 570 or newer (a package such as nvidia-open or "
            "nvidia-driver-580-open), and reboot.");
        return true;
    }
    return false;
}

/* MIG keeps CUDA from starting with several errors, such as 3, 100 and 101. False unless it surely does. */
static bool explain_mig(kf_probe *probe) {
    const kf_nvml_view *nvml = &probe->nvml;
    if (nvml->empty_mig_gpus) {
        CAUSE("MIG is on for GPU %u, and there is no instance on it, so CUDA cannot use it.",
              nvml->first_empty_mig_gpu);
        FIX("Create one with nvidia-smi mig -i %u -cgi PROFILE -C, or turn MIG off with nvidia-smi -i %u "
            "-mig 0.",
            nvml->first_empty_mig_gpu, nvml->first_empty_mig_gpu);
    } else if (nvml->instances.count && SUMMARY->state != KF_MACHINE_OK &&
               SUMMARY->state != KF_MACHINE_UNDECIDED) {
        CAUSE("MIG is on, so CUDA uses an instance and not the whole GPU.");
        FIX("If this job was given an instance, put its MIG UUID from nvidia-smi -L in "
            "CUDA_VISIBLE_DEVICES.");
    }
    return nvml->empty_mig_gpus && !nvml->instances.count;
}

static void explain_unclaimed_card(kf_probe *probe, const kf_pci_card *card) {
    if (strcmp(card->driver, "nouveau") == 0) {
        CAUSE("The NVIDIA card at %s is held by nouveau, which cannot run CUDA.", card->address);
        FIX("Install NVIDIA's driver, blacklist nouveau, and reboot.");
    } else if (card->driver[0]) {
        CAUSE("The NVIDIA card at %s is held by %s.", card->address, card->driver);
        FIX("Unbind it from %s, so that NVIDIA's driver can take it.", card->driver);
    } else if (probe->system.module_version[0]) {
        CAUSE("Kernel module %s has not taken the NVIDIA card at %s.", probe->system.module_version,
              card->address);
        FIX("Install a driver that supports this card; dmesg | grep NVRM says which.");
    } else {
        CAUSE("An NVIDIA card is at %s, but its kernel module is not loaded.", card->address);
        FIX(SUMMARY->state == KF_MACHINE_NO_DRIVER
                ? "Install NVIDIA's driver, and reboot."
                : "Run sudo modprobe nvidia. If that fails, rebuild the module for this kernel, and sign it "
                  "if Secure Boot is on.");
    }
    if (needs_open_module(card) && !probe->system.module_version[0])
        FIX("This card needs the open kernel module.");
    if (probe->system.container)
        FIX("Do that on the host, not in this container.");
}

static void explain_missing_library(kf_probe *probe) {
    CAUSE("The kernel's part of the driver is there, but its libraries are not.");
    if (probe->system.container)
        FIX("Start the container through NVIDIA's container toolkit, with compute in "
            "NVIDIA_DRIVER_CAPABILITIES.");
    else
        FIX("Install the driver's libcuda package, or add its folder to LD_LIBRARY_PATH.");
}

/* Why there is no driver, or no GPU. */
static void explain_absence(kf_probe *probe) {
    const kf_platform *system = &probe->system;
    const kf_pci_card *card = kf_probe_find_card(probe, KF_PCI_NVIDIA);
    const bool is_claimed = card && strcmp(card->driver, "nvidia") == 0;
    const bool has_kernel_driver = system->has_nodes || system->module_version[0] || is_claimed;
    /* Beside a working driver, an unclaimed card is not what keeps libcuda away. */
    const bool beside_the_point = system->has_nodes && SUMMARY->state == KF_MACHINE_NO_DRIVER;
    if (card && !is_claimed && !beside_the_point && !system->wsl) {
        explain_unclaimed_card(probe, card);
    } else if (system->container && !system->has_nodes && (has_kernel_driver || system->wsl)) {
        CAUSE("This container was started without GPU access.");
        FIX("Start it with " GIVE_CONTAINER_GPUS);
    } else if (system->wsl) {
        CAUSE("WSL2 takes its driver from Windows.");
        FIX("Install or update NVIDIA's driver in Windows, not in Linux, then run wsl --shutdown.");
        if (probe->options.include_amd && SUMMARY->state == KF_MACHINE_NO_DRIVER)
            FIX("If the GPU is AMD's, kernfit cannot see it under WSL2: name it with --gpu.");
    } else if (has_kernel_driver && SUMMARY->state == KF_MACHINE_NO_DRIVER) {
        explain_missing_library(probe);
    } else if (card || probe->nvml.gpus.count) {
        CAUSE("The machine has one, so it failed to start or was not given to this job.");
        FIX("Ask the scheduler for a GPU, or see dmesg | grep NVRM.");
    } else if (kf_probe_find_card(probe, KF_PCI_AMD)) {
        CAUSE("This machine's GPU is AMD's, which cannot run CUDA.");
        FIX("Use a build for ROCm.");
    } else if (system->container) {
        CAUSE("No NVIDIA card shows on the PCI bus, and this is a container, perhaps without GPU access.");
        FIX("If the host has a GPU, use " GIVE_CONTAINER_GPUS);
    } else {
        CAUSE("No NVIDIA card is on the PCI bus.");
        FIX("Use a machine with an NVIDIA GPU, or pass one through to this virtual machine.");
    }
}

static void explain_no_driver(kf_probe *probe) {
    if (probe->cuda.library.failure[0]) {
        CAUSE("NVIDIA's driver library does not load: %s.", probe->cuda.library.failure);
        FIX("Remove that file from the library search path, or reinstall the driver.");
    } else {
        CAUSE("NVIDIA's driver library, libcuda, was not found.");
        explain_absence(probe);
    }
}

static void explain_versions(kf_probe *probe) {
    const kf_library *library = &probe->cuda.library;
    if (library->version[0])
        CAUSE("%s is from driver %s.", library->path, library->version);
    else
        CAUSE("The library is %s.", library->path);
    const char *module =
        probe->system.module_version[0] ? probe->system.module_version : probe->nvml.driver_version;
    if (*module)
        CAUSE("The kernel module is %s.", module);
    if (kf_probe_has_compat_library(probe) || SUMMARY->state == KF_MACHINE_COMPAT_UNSUPPORTED)
        FIX("Take that library off the search path (remove the cuda-compat package), or install the driver "
            "that it belongs to.");
    else if (probe->system.container)
        FIX("Remove the driver's libraries from the image, so that the host's are used, or reboot the host.");
    else
        FIX("Reboot, to finish the driver's upgrade. If that does not help, reinstall the driver.");
}

static void explain_hidden(kf_probe *probe) {
    const char *list = probe->visible_devices;
    CAUSE("CUDA_VISIBLE_DEVICES=\"%.200s\" %s.", list,
          SUMMARY->cuda_error == KF_CUDA_INVALID_DEVICE ? "names a GPU twice, so the driver refuses it"
                                                        : "hides every GPU");
    if (probe->nvml.result == KF_NVML_SUCCESS)
        CAUSE("This machine has %u.", (unsigned)probe->nvml.gpus.count);
    FIX("Unset it, or list indices from 0 or UUIDs from nvidia-smi -L, with commas and no quotation marks.");
}

static void explain_no_permission(kf_probe *probe) {
    CAUSE("This process may not open %s.",
          probe->system.denied_node[0] ? probe->system.denied_node : "the GPU's device nodes");
    if (probe->system.is_cut_off && probe->system.container) {
        CAUSE("This container has the GPUs' nodes, but its cgroup no longer allows them, as after a reload "
              "of systemd on the host.");
        FIX("Restart the container. So that it keeps its GPUs, give them through CDI (--device "
            "nvidia.com/gpu=all), or set Docker's cgroup driver to cgroupfs.");
    } else if (probe->system.is_cut_off) {
        CAUSE("Its cgroup does not allow the device.");
        FIX("Ask the scheduler for a GPU. For a service of systemd, allow the nodes with DeviceAllow.");
    } else {
        FIX("Join the group that owns the node (often video) and log in again. In a container or a batch "
            "job, "
            "ask for a GPU when starting it.");
    }
}

static void explain_driver_error(kf_probe *probe) {
    const int error = SUMMARY->cuda_error;
    kf_probe_quote_error(probe);
    const bool is_explained = explain_mig(probe) || explain_wrong_module(probe);
    if (error == KF_CUDA_SYSTEM_NOT_READY)
        FIX("Start nvidia-fabricmanager, of the same version as the driver.");
    else if (is_explained)
        return;
    else if (error == KF_CUDA_NOT_INITIALIZED)
        FIX("If this process was forked after its parent used CUDA, fork earlier or spawn it afresh.");
    else if (kf_read_device_order() == KF_ORDER_INVALID)
        FIX("Set CUDA_DEVICE_ORDER to PCI_BUS_ID or FASTEST_FIRST, or unset it.");
    else if (probe->system.lacks_uvm)
        FIX("/dev/nvidia-uvm is missing: run nvidia-modprobe -u -c 0 on the host.");
    else if (probe->system.runs_mps)
        FIX("An MPS daemon is in use: see its log, or stop it.");
    else
        FIX("See dmesg | grep NVRM. Reload the nvidia_uvm module%s, or reboot.",
            probe->system.container
                ? " on the host"
                : " (sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm), as a suspend often requires");
}

static void explain_doubts(kf_probe *probe) {
    const uint32_t doubts = SUMMARY->doubts;
    if (doubts & KF_DOUBT_ORDER)
        CAUSE("CUDA puts the fastest of these unlike GPUs first, and NVML cannot tell which that is.");
    if (doubts & KF_DOUBT_SELECTION)
        CAUSE("CUDA_VISIBLE_DEVICES counts these unlike GPUs fastest first, so NVML cannot tell which it "
              "means.");
    if (doubts & KF_DOUBT_MIG)
        CAUSE("MIG is on, and NVML cannot tell which instances CUDA will use.");
    if ((doubts & KF_DOUBT_NO_NVML) && probe->nvml.result <= 0)
        CAUSE(probe->system.jetson ? "On Jetson, NVML is missing or partial." : "NVML is not available.");
    else if (doubts & KF_DOUBT_NO_NVML)
        CAUSE("NVML failed with error %d.", probe->nvml.result);
    if (doubts & KF_DOUBT_COMPAT)
        CAUSE("%s is not the kernel module's own library, so it may refuse to start.", SUMMARY->library);
    if (doubts & KF_DOUBT_SETUP)
        CAUSE(probe->system.lacks_uvm  ? "/dev/nvidia-uvm is missing, and CUDA may be unable to create it."
              : probe->system.runs_mps ? "An MPS daemon chooses the GPUs."
                                       : "CUDA_DEVICE_ORDER has an unknown value.");
    if (doubts)
        FIX(doubts & (KF_DOUBT_ORDER | KF_DOUBT_SELECTION)
                ? "Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or use the full probe."
                : "Use the full probe, which asks the driver.");
}

/* Faults that leave a GPU usable. */
static void explain_flaws(kf_probe *probe) {
    explain_mig(probe);
    explain_wrong_module(probe);
    if (probe->link_name_stub[0]) {
        CAUSE("%s is the CUDA toolkit's stub, so programs that open libcuda.so, as Numba does, fail with "
              "error 34.",
              probe->link_name_stub);
        FIX("Take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.");
    }
    if (SUMMARY->driver.lacks_jit_compiler) {
        CAUSE("The driver's JIT compiler, libnvidia-ptxjitcompiler.so.1, was not found, so PTX cannot run.");
        FIX("Put that library, from the same driver version, on the library search path.");
    }
    if (probe->cuda.library.off_search_path) {
        CAUSE("%s is not on the library search path, so other programs may miss it.", SUMMARY->library);
        FIX("Add its folder to LD_LIBRARY_PATH, or to /etc/ld.so.conf.d and run ldconfig.");
    }
}

void kf_probe_diagnose(kf_probe *probe) {
    explain_doubts(probe);
    if (kf_probe_explain_platform(probe))
        return;
    switch (SUMMARY->state) {
    case KF_MACHINE_NO_DRIVER: explain_no_driver(probe); break;
    case KF_MACHINE_STUB_DRIVER:
        CAUSE("%s is the CUDA toolkit's stub, which is only for linking.", SUMMARY->library);
        FIX("Take its folder out of LD_LIBRARY_PATH, the program's run path and /etc/ld.so.conf.d. The real "
            "library comes with NVIDIA's driver.");
        break;
    case KF_MACHINE_NO_DEVICE:
        CAUSE("The driver finds no GPU.");
        if (!explain_mig(probe) && !explain_wrong_module(probe))
            explain_absence(probe);
        break;
    case KF_MACHINE_HIDDEN:
        explain_hidden(probe);
        explain_mig(probe);
        break;
    case KF_MACHINE_DRIVER_MISMATCH:
        CAUSE("The driver's library and kernel module are out of step.");
        explain_versions(probe);
        break;
    case KF_MACHINE_COMPAT_UNSUPPORTED:
        CAUSE("Forward compatibility was tried on a GPU that does not support it.");
        explain_versions(probe);
        break;
    case KF_MACHINE_NO_PERMISSION:
        explain_no_permission(probe);
        explain_mig(probe);
        break;
    case KF_MACHINE_PROHIBITED:
        CAUSE("The compute mode of every visible GPU is prohibited.");
        FIX("Run sudo nvidia-smi --compute-mode=DEFAULT.");
        break;
    case KF_MACHINE_DRIVER_ERROR: explain_driver_error(probe); break;
    default: explain_flaws(probe); break;
    }
}
