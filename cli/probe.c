#include "probe.h"

#include "base/error.h"
#include "child.h"
#include "machine/machine.h"
#include "machine/system.h"
#include "support/memory.h"
#include "tree/roots.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the child sends first. A kf_machine_record of `size` bytes follows. */
typedef struct answer {
    kf_error error;
    size_t size;
} answer;

/* These hide GPUs from a process. */
static const char *const hiding_variables[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                               "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

/* The driver reads its variables itself, so the child must have them. Windows cannot read another process's.
 */
static void adopt_variables(const kf_words *variables) {
#ifndef _WIN32
    static const char *const steering = "CUDA_* NVIDIA_* *_VISIBLE_DEVICES=* GPU_DEVICE_ORDINAL=* HSA_*";
    kf_pool pool = {0};
    for (char **each = environ; *each; each++)
        while (*each && strchr(*each, '=') && kf_list_matches(steering, *each))
            unsetenv(kf_pool_copy(&pool, *each, strcspn(*each, "=")));
    kf_pool_free(&pool);
    for (size_t i = 0; i < variables->count; i++)
        if (kf_list_matches(steering, variables->items[i]))
            putenv((char *)variables->items[i]);
#else
    (void)variables;
#endif
}

void probe_and_send(const void *request, FILE *out) {
    const probe_request *asked = request;
    if (asked->variables)
        adopt_variables(asked->variables);
    for (size_t i = 0; asked->shows_hidden && i < KF_COUNT(hiding_variables); i++)
        unsetenv(hiding_variables[i]);
    answer reply = {0};
    kf_machine *machine;
    if (kf_machine_probe_before_exit(&asked->options, &machine, &reply.error) == KF_OK)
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

static kf_status probe_in_child(const probe_request *asked, kf_machine **machine, kf_error *error) {
    child prober;
    KF_TRY(start_child(probe_and_send, asked, &prober, error));
    const size_t largest = kf_machine_record_size(KF_MAX_DEVICES);
    answer reply = {0};
    kf_machine *result = kf_allocated(malloc(largest));
    const bool whole = receive_from_child(&prober, &reply, sizeof reply) && reply.size <= largest &&
                       receive_from_child(&prober, result, reply.size);
    end_child(&prober);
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

const char *system_root(void) {
    const char *root = secure_getenv("KERNFIT_SYSTEM_ROOT");
    return root ? root : "";
}

static kf_status probe(probe_request asked, kf_machine **machine, kf_error *error) {
    *machine = NULL;
    asked.options.struct_size = sizeof asked.options;
    asked.options.system_root = system_root();
    const kf_status status = probe_in_child(&asked, machine, error);
    const bool may_ask_driver = asked.options.full || (asked.options.ask_driver_on & KF_DOUBT_NO_NVML);
    if (!*machine || (*machine)->state != KF_MACHINE_DRIVER_CRASHED || !may_ask_driver)
        return status;
    /* Programs do not need NVML, so a crash counts only if it happens without it too. */
    kf_machine_free(*machine);
    *machine = NULL;
    asked.options.avoid_nvml = true;
    return probe_in_child(&asked, machine, error);
}

kf_status probe_with_options(kf_probe_options options, kf_machine **machine, kf_error *error) {
    return probe((probe_request){.options = options}, machine, error);
}

kf_status probe_as_process(const kf_words *variables, kf_machine **machine, kf_error *error) {
    KF_TRY(
        probe((probe_request){{.full = true, .include_amd = true}, .variables = variables}, machine, error));
    kf_machine *listed;
    if ((*machine)->state != KF_MACHINE_DRIVER_ERROR ||
        probe((probe_request){.variables = variables}, &listed, NULL) != KF_OK)
        return KF_OK;
    const size_t count = listed->device_count;
    *listed = **machine;
    listed->device_count = count;
    kf_machine_free(*machine);
    *machine = listed;
    return KF_OK;
}

kf_status probe_this_machine(kf_machine **machine, kf_error *error) {
    return probe_with_options(
        (kf_probe_options){.ask_driver_on = KF_DOUBT_ANY & ~KF_DOUBT_ORDER, .include_amd = true}, machine,
        error);
}

/* Takes the machine over. */
static kf_status add_gpus(kf_pool *pool, kf_machine *machine, kf_setups *setups, kf_error *error) {
    kf_setups_add_machine(pool, setups, machine);
    const kf_status status =
        machine->device_count
            ? KF_OK
            : KF_FAIL(error, KF_ERROR_DRIVER, "this machine has no usable GPU (%s); name some with --gpu",
                      kf_machine_state_name(machine->state));
    kf_machine_free(machine);
    return status;
}

kf_status add_gpus_of_this_machine(kf_pool *pool, kf_setups *setups, kf_error *error) {
    kf_machine *machine;
    KF_TRY(probe_this_machine(&machine, error));
    return add_gpus(pool, machine, setups, error);
}

static bool is_listed(const kf_machine *machine, const kf_pci_card *card) {
    for (size_t i = 0; i < machine->device_count; i++)
        if (strcmp(kf_machine_device(machine, i)->pci_address, card->address) == 0)
            return true;
    return false;
}

/* Whether the card's driver also holds listed cards, and none of them is of its model. */
static bool is_of_unlisted_model(const kf_machine *machine, const kf_pci_cards *cards,
                                 const kf_pci_card *card) {
    bool has_sibling = false;
    for (const kf_pci_card *other = cards->items; other < cards->items + cards->count; other++) {
        if (strcmp(other->driver, card->driver) != 0 || !is_listed(machine, other))
            continue;
        if (other->device == card->device)
            return false;
        has_sibling = true;
    }
    return has_sibling;
}

/* A container's runtime and a scheduler enforce their variables, and an override can make a GPU unusable.
 * Such a GPU shows only on the bus, which does not tell its capability. */
static kf_status refuse_unidentified(const kf_machine *machine, kf_error *error) {
    const kf_words variables = kf_own_system().variables;
    const char *hider = NULL;
    for (size_t i = 0; i < variables.count; i++)
        if (kf_list_matches("*_VISIBLE_DEVICES=* GPU_DEVICE_ORDINAL=* HSA_OVERRIDE_GFX_VERSION*",
                            variables.items[i]))
            hider = variables.items[i];
    kf_pci_cards cards = {0};
    if (hider)
        kf_system_list_cards(&cards, system_root());
    for (size_t i = 0; i < cards.count; i++)
        if (is_of_unlisted_model(machine, &cards, &cards.items[i]))
            return KF_FAIL(
                error, KF_ERROR_DRIVER,
                "%.*s is set, and the GPU at %s is hidden and of another model; name the GPUs with --gpu",
                (int)strcspn(hider, "="), hider, cards.items[i].address);
    return KF_OK;
}

kf_status add_every_gpu_of_this_machine(kf_pool *pool, kf_setups *setups, kf_error *error) {
    /* NVML's list is preferred, since under MIG or MPS the driver shows a process only its own share. */
    const kf_probe_options options = {.ask_driver_on = KF_DOUBT_NO_NVML | KF_DOUBT_COMPAT,
                                      .include_amd = true};
    kf_machine *machine;
    KF_TRY(probe((probe_request){options, .shows_hidden = true}, &machine, error));
    const kf_status status = refuse_unidentified(machine, error);
    if (status == KF_OK)
        return add_gpus(pool, machine, setups, error);
    kf_machine_free(machine);
    return status;
}
