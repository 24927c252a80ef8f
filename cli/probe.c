#include "probe.h"

#include "base/error.h"
#include "child.h"
#include "machine/machine.h"
#include "support/names.h"

#include <stdlib.h>

/* What the child sends first. A kf_machine_record of `size` bytes follows. */
typedef struct answer {
    kf_error error;
    size_t size;
} answer;

void probe_and_send(const void *options, FILE *out) {
    answer reply = {0};
    kf_machine *machine;
    if (kf_machine_probe_before_exit(options, &machine, &reply.error) == KF_OK)
        reply.size = kf_machine_record_size(machine->device_count);
    if (fwrite(&reply, sizeof reply, 1, out) && reply.size)
        fwrite(machine, reply.size, 1, out);
}

static void describe_loss(kf_machine *machine, const child *prober) {
    *machine = (kf_machine){.state = prober->late ? KF_MACHINE_DRIVER_HUNG : KF_MACHINE_DRIVER_CRASHED};
    describe_lost_child(prober, machine->cause, sizeof machine->cause);
    snprintf(machine->fix, sizeof machine->fix, "See %s, then reboot or reinstall the driver.%s",
             KF_ON_WINDOWS ? "the System log in Event Viewer" : "dmesg | grep NVRM",
             prober->late ? " If it is only slow, raise " TIMEOUT_VARIABLE "." : "");
}

static kf_status probe_in_child(const kf_probe_options *options, kf_machine **machine, kf_error *error) {
    child prober;
    KF_TRY(start_child(probe_and_send, options, &prober, error));
    const size_t largest = kf_machine_record_size(KF_MAX_DEVICES);
    answer reply = {0};
    kf_machine *result = malloc(largest);
    const bool whole = result && receive_from_child(&prober, &reply, sizeof reply) && reply.size <= largest &&
                       receive_from_child(&prober, result, reply.size);
    end_child(&prober);
    if (!result)
        return KF_FAIL_MEMORY(error);
    if (whole && !reply.size) {
        free(result);
        const bool is_memory = reply.error.status == KF_ERROR_MEMORY;
        return KF_FAIL(error, is_memory ? KF_ERROR_MEMORY : KF_ERROR_DRIVER, "%s", reply.error.message);
    }
    if (!whole)
        describe_loss(result, &prober);
    *machine = result;
    return KF_OK;
}

kf_status probe_with_options(kf_probe_options options, kf_machine **machine, kf_error *error) {
    *machine = NULL;
    options.struct_size = sizeof options;
    options.system_root = secure_getenv("KERNFIT_SYSTEM_ROOT");
    const kf_status status = probe_in_child(&options, machine, error);
    const bool may_ask_driver = options.full || (options.ask_driver_on & KF_DOUBT_NO_NVML);
    if (!*machine || (*machine)->state != KF_MACHINE_DRIVER_CRASHED || !may_ask_driver)
        return status;
    /* Programs do not need NVML, so a crash counts only if it happens without it too. */
    kf_machine_free(*machine);
    *machine = NULL;
    options.avoid_nvml = true;
    return probe_in_child(&options, machine, error);
}

kf_status probe_this_machine(kf_machine **machine, kf_error *error) {
    const kf_probe_options options = {.ask_driver_on = KF_DOUBT_ANY & ~KF_DOUBT_ORDER, .include_amd = true};
    return probe_with_options(options, machine, error);
}

kf_status add_gpus_of_this_machine(kf_setups *setups, kf_error *error) {
    kf_machine *machine;
    KF_TRY(probe_this_machine(&machine, error));
    const kf_status status =
        machine->device_count
            ? kf_setups_add_machine(setups, machine, error)
            : KF_FAIL(error, KF_ERROR_DRIVER, "this machine has no usable GPU (%s); name some with --gpu",
                      kf_machine_state_name(machine->state));
    kf_machine_free(machine);
    return status;
}
