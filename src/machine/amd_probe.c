/* Adds AMD's GPUs to a machine whose NVIDIA side is known, and settles which vendor its state is about. */
#include "machine/sentences.h"

#include "base/error.h"
#include "machine/amd_variables.h"
#include "target/amd.h"

#include <stdlib.h>

#define GIVE_CONTAINER_GPUS                                                                                  \
    "Start it with docker run --device /dev/kfd --device /dev/dri, apptainer --rocm, or an amd.com/gpu "     \
    "limit in Kubernetes."

/* The kernel's compute driver lists no GPU. */
static kf_machine_state explain_card(kf_probe *probe, const kf_pci_card *card) {
    if (strcmp(card->driver, "amdgpu") == 0) {
        CAUSE("The AMD GPU at %s has its driver, but the kernel's compute interface (KFD) does not list it.",
              card->address);
        FIX("See dmesg | grep -i kfd. The GPU may be too old for ROCm, or the kernel may lack "
            "CONFIG_HSA_AMD.");
    } else if (strcmp(card->driver, "radeon") == 0) {
        CAUSE("The AMD GPU at %s is held by the radeon driver, so it is too old for ROCm.", card->address);
        FIX("Use a machine with a newer GPU.");
    } else if (card->driver[0]) {
        CAUSE("The AMD GPU at %s is held by %s.", card->address, card->driver);
        FIX("Unbind it from %s, so that amdgpu can take it.", card->driver);
    } else {
        CAUSE("An AMD GPU is at %s, but amdgpu has not taken it, so there is no /dev/kfd for it.",
              card->address);
        FIX("Run sudo modprobe amdgpu. If that fails, see dmesg | grep amdgpu: a new GPU needs a new kernel "
            "and firmware.");
    }
    if (probe->system.container)
        FIX("Do that on the host, not in this container.");
    return strcmp(card->driver, "amdgpu") == 0 ? KF_MACHINE_NO_DEVICE : KF_MACHINE_NO_DRIVER;
}

static kf_machine_state explain_denial(kf_probe *probe, const kf_kfd_view *view) {
    CAUSE("This process may not open %s, which AMD's GPUs need.", view->denied_node);
    if (probe->system.container)
        FIX("Start the container with --group-add %ld, the number of the host's render group.",
            view->denied_group);
    else
        FIX("Run sudo usermod -aG render,video $USER, and log in again. In a batch job, ask for a GPU.");
    return KF_MACHINE_NO_PERMISSION;
}

static kf_machine_state explain_missing_nodes(kf_probe *probe, const kf_kfd_view *view) {
    const char *missing = view->has_device ? "its render node in /dev/dri" : "/dev/kfd";
    if (probe->system.container) {
        CAUSE("The machine has an AMD GPU, but this container was started without %s.", missing);
        FIX(GIVE_CONTAINER_GPUS);
    } else if (view->has_device) {
        CAUSE("The machine has an AMD GPU, but %s is missing or was not given to this job.", missing);
        FIX("Ask the scheduler for a GPU, or see dmesg | grep amdgpu.");
    } else {
        CAUSE("The kernel lists an AMD GPU, but /dev/kfd is missing.");
        FIX("In a sandbox, let /dev/kfd and /dev/dri through. Otherwise see dmesg | grep -i kfd, and "
            "reboot.");
    }
    return KF_MACHINE_NO_DEVICE;
}

/* The processor that ROCm takes the GPU for; 0 when no code can run on it. Only the first GPU that an
 * override concerns is spoken of, unless it is made unusable. */
static int apply_override(kf_probe *probe, const kf_kfd_gpu *gpu, const kf_amd_override *override,
                          bool is_told) {
    const kf_target own = gpu->device.gpu.target;
    if (!override->value || override->arch == own.arch)
        return own.arch;
    char real[KF_TARGET_NAME_SIZE];
    char claimed[KF_TARGET_NAME_SIZE];
    kf_target_name(own, real);
    kf_target_name((kf_target){.kind = KF_CODE_AMD, .arch = override->arch}, claimed);
    const bool may_work = kf_amd_may_pass_for(own.arch, override->arch);
    if (is_told)
        return may_work ? override->arch : 0;
    CAUSE("%s=%.40s makes %s pass for %s, %s.", override->variable, override->value, real, claimed,
          may_work ? "which is unofficial: kernels load, but may crash or give wrong results"
                   : "whose code it cannot run");
    if (!may_work)
        FIX("Unset %s, or hide that GPU with ROCR_VISIBLE_DEVICES.", override->variable);
    return may_work ? override->arch : 0;
}

/* Whether an earlier GPU with the same processor is made to pass for another, so that this has been said. */
static bool has_overridden_twin(const kf_kfd_view *view, const kf_selection *selection, size_t place) {
    const int arch = view->gpus.items[selection->chosen[place]].device.gpu.target.arch;
    for (size_t i = 0; i < place; i++) {
        const kf_kfd_gpu *earlier = &view->gpus.items[selection->chosen[i]];
        const kf_amd_override override = kf_read_amd_override(earlier);
        if (earlier->device.gpu.target.arch == arch && override.value && override.arch != arch)
            return true;
    }
    return false;
}

static kf_status list_visible(kf_probe *probe, const kf_kfd_view *view, kf_error *error) {
    SUMMARY->state = KF_MACHINE_DRIVER_ERROR;
    for (size_t i = 0; i < view->gpus.count; i++) {
        const kf_amd_override override = kf_read_amd_override(&view->gpus.items[i]);
        if (override.value && !override.arch) {
            CAUSE("%s=\"%.40s\" is not a version, so ROCm does not start.", override.variable,
                  override.value);
            FIX("Unset it, or write three numbers, such as 10.3.0 for gfx1030.");
            return KF_OK;
        }
    }
    kf_selection selection;
    const char *hider = kf_select_visible_amd(&selection, view);
    if (hider) {
        SUMMARY->state = KF_MACHINE_HIDDEN;
        snprintf(probe->machine->amd_hider, sizeof probe->machine->amd_hider, "%s", hider);
        CAUSE("%s=\"%.200s\" hides every AMD GPU. This machine has %u.", hider, getenv(hider),
              (unsigned)view->gpus.count);
        FIX("Unset it, or list indices from 0. HIP's variables count among the GPUs that "
            "ROCR_VISIBLE_DEVICES leaves.");
    }
    for (size_t i = 0; i < selection.count; i++) {
        const kf_kfd_gpu *gpu = &view->gpus.items[selection.chosen[i]];
        const kf_amd_override override = kf_read_amd_override(gpu);
        kf_device device = gpu->device;
        if (!device.gpu.target.arch) {
            CAUSE("The kernel does not say which processor the AMD GPU at %s has.", device.pci_address);
            FIX("Use Linux 5.15 or newer, or name the GPU with --gpu.");
            continue;
        }
        device.ordinal = (int64_t)i;
        device.gpu.target = kf_amd_target_in_process(
            view, gpu, apply_override(probe, gpu, &override, has_overridden_twin(view, &selection, i)));
        if (device.gpu.target.arch) {
            KF_TRY(kf_machine_add_device(&probe->machine, &device, error));
            SUMMARY->state = KF_MACHINE_OK;
        }
    }
    return KF_OK;
}

/* Fills an empty machine as if there were no other vendor. `card` may be NULL if the kernel lists a GPU. */
static kf_status probe_alone(kf_probe *probe, const kf_kfd_view *view, const kf_pci_card *card,
                             kf_error *error) {
    const bool is_listed = view->gpus.count || view->withheld;
    if (!is_listed && !(probe->system.container && !view->has_device && strcmp(card->driver, "amdgpu") == 0))
        SUMMARY->state = explain_card(probe, card);
    else if (view->has_device &&
             (strcmp(view->denied_node, "/dev/kfd") == 0 || (view->denied_node[0] && !view->gpus.count)))
        SUMMARY->state = explain_denial(probe, view);
    else if (!view->has_device || !view->gpus.count)
        SUMMARY->state = explain_missing_nodes(probe, view);
    else
        return list_visible(probe, view, error);
    return KF_OK;
}

static bool has_nvidia_gpu(const kf_probe *probe) {
    const kf_platform *system = &probe->system;
    return system->has_nodes || system->jetson || SUMMARY->device_count || probe->nvml.gpus.count ||
           kf_probe_find_card(probe, KF_PCI_NVIDIA);
}

/* Many machines with an NVIDIA card have a small AMD GPU in their processor, which nobody means to use. So
 * only an AMD card makes up for a failure on NVIDIA's side, or has its own faults told. */
static kf_status join(kf_probe *probe, const kf_machine_record *amd, bool has_card, kf_error *error) {
    const kf_machine *other = &amd->summary;
    if (SUMMARY->state != KF_MACHINE_OK && SUMMARY->state != KF_MACHINE_UNDECIDED && other->device_count) {
        char name[KF_TARGET_NAME_SIZE];
        if (!has_card) {
            CAUSE("The AMD GPU in the processor (%s) is left out.",
                  kf_gpu_capability(&amd->devices[0].specs.gpu, name));
            return KF_OK;
        }
        CAUSE("Only the AMD side of this machine is usable.");
        SUMMARY->state = KF_MACHINE_OK;
        SUMMARY->device_count = 0;
    }
    if (has_card && other->cause[0])
        CAUSE("%.500s", other->cause);
    if (has_card && other->fix[0])
        FIX("For AMD: %.400s", other->fix);
    for (size_t i = 0; i < other->device_count; i++)
        KF_TRY(kf_machine_add_device(&probe->machine, &amd->devices[i].specs, error));
    return KF_OK;
}

static kf_status add_view(kf_probe *probe, const kf_kfd_view *view, kf_error *error) {
    const kf_pci_card *card = kf_probe_find_card(probe, KF_PCI_AMD);
    if (!view->gpus.count && !view->withheld && !card)
        return KF_OK;
    const bool is_alone = !has_nvidia_gpu(probe);
    kf_machine_record *nvidia = probe->machine;
    probe->machine = calloc(1, kf_machine_record_size(0));
    kf_status status = probe->machine ? probe_alone(probe, view, card, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK && is_alone) {
        SUMMARY->asked_driver = nvidia->summary.asked_driver;
        free(nvidia);
        return KF_OK;
    }
    kf_machine_record *amd = probe->machine;
    probe->machine = nvidia;
    if (status == KF_OK)
        status = join(probe, amd, view->has_card, error);
    free(amd);
    return status;
}

kf_status kf_probe_add_amd(kf_probe *probe, kf_error *error) {
    kf_kfd_view view;
    kf_status status = kf_kfd_read(&view, probe->options.system_root, error);
    if (status == KF_OK)
        status = add_view(probe, &view, error);
    free(view.gpus.items);
    return status;
}
