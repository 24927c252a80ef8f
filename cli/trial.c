#include "trial.h"

#include "base/limits.h"
#include "child.h"
#include "probe.h"
#include "runtime/session.h"
#include "runtime/trial.h"
#include "target/target.h"
#include "verdict/judgement.h"

#include <stdlib.h>
#include <string.h>

/* The child sends each module's number as it turns to it, then this, its kf_error and the driver's errors. */
#define ALL_TRIED SIZE_MAX

kf_status probe_for_trial(kf_machine **machine, kf_error *error) {
    KF_TRY(probe_with_options((kf_probe_options){.ask_driver_on = KF_DOUBT_ANY}, machine, error));
    if ((*machine)->state == KF_MACHINE_OK)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_DRIVER, "--try needs a usable GPU, and this machine has none (%s). %s",
                   kf_machine_state_name((*machine)->state), (*machine)->cause);
}

static void send_number(FILE *out, size_t number) {
    fwrite(&number, sizeof number, 1, out);
    fflush(out);
}

/* PTX that the verdict does not count on is not worth compiling: cuFFT has thousands of such modules. */
static bool is_worth_trying(const kf_binary *binary, const kf_result *result, size_t module) {
    const kf_load *load = kf_result_load(result, module);
    const size_t image = kf_binary_module(binary, module)->first_image + (size_t)load->image;
    return load->image < 0 || kf_outcome_loads(load->outcome) ||
           kf_binary_image(binary, image)->target.kind != KF_CODE_PTX;
}

static bool announce(void *context, size_t module) {
    const trial_task *work = context;
    if (work->wanted[module])
        send_number(work->out, module);
    return work->wanted[module];
}

void try_and_send(const void *context, FILE *out) {
    trial_task own = *(const trial_task *)context;
    own.out = out;
    kf_error error = {0};
    error.status = kf_trial_run(own.binary, own.ordinal, own.trial->cuda_errors,
                                (kf_trial_watcher){announce, &own}, &error);
    send_number(out, ALL_TRIED);
    fwrite(&error, sizeof error, 1, out);
    fwrite(own.trial->cuda_errors, sizeof(int), own.trial->module_count, out);
}

static uint64_t largest_ptx(const kf_binary *binary, const kf_module *module) {
    uint64_t largest = 0;
    for (size_t i = 0; i < module->image_count; i++) {
        const kf_image *image = kf_binary_image(binary, module->first_image + i);
        largest = image->target.kind == KF_CODE_PTX ? KF_MAX(largest, image->size) : largest;
    }
    return largest;
}

/* The JIT is slow, so a module gets the timeout once more for each MiB that it may have to compile. */
static double patience_for(const kf_binary *binary, size_t index) {
    const kf_module *module = kf_binary_module(binary, index);
    const bool links = module->role == KF_ROLE_DEVICE_LINKED;
    uint64_t bytes = largest_ptx(binary, module);
    for (size_t i = 0; links && (module = kf_binary_module(binary, i)) != NULL; i++)
        bytes += module->role == KF_ROLE_LINK_INPUT ? largest_ptx(binary, module) : 0;
    const uint64_t whole_mib = bytes / KF_MIB;
    return (double)(1 + whole_mib);
}

static kf_status run_in_child(const trial_task *work, kf_error *error) {
    child loader;
    KF_TRY(start_child(try_and_send, work, &loader, error));
    kf_trial *trial = work->trial;
    const double timeout = loader.timeout;
    size_t at = ALL_TRIED;
    size_t next = 0;
    while (receive_from_child(&loader, &next, sizeof next) && next < trial->module_count) {
        at = next;
        loader.timeout = timeout * patience_for(work->binary, at);
    }
    kf_error failure;
    const bool whole = next == ALL_TRIED && receive_from_child(&loader, &failure, sizeof failure) &&
                       receive_from_child(&loader, trial->cuda_errors, trial->module_count * sizeof(int));
    end_child(&loader);
    if (whole && failure.status != KF_OK && failure.status != KF_ERROR_DRIVER)
        return KF_FAIL(error, failure.status, "%s", failure.message);
    if (whole && failure.status != KF_OK)
        snprintf(trial->failure, sizeof trial->failure, "It stopped because %.200s.", failure.message);
    if (whole)
        return KF_OK;
    char loss[128];
    char place[48] = "";
    describe_lost_child(&loader, loss, sizeof loss);
    if (at != ALL_TRIED)
        snprintf(place, sizeof place, " It was loading module %zu.", at);
    snprintf(trial->failure, sizeof trial->failure, "%s%s%s", loss, place,
             loader.late ? " If it is only slow, raise " TIMEOUT_VARIABLE "." : "");
    return KF_OK;
}

/* A setup stands for all GPUs of its model. One that allows contexts is preferred. */
static int ordinal_of(const kf_machine *machine, const kf_gpu *gpu) {
    int found = -1;
    for (size_t i = machine->device_count; i--;) {
        const kf_device *device = kf_machine_device(machine, i);
        if (kf_target_compare(device->gpu.target, gpu->target) == 0 &&
            strcmp(device->gpu.name, gpu->name) == 0 &&
            (found < 0 || device->compute_mode != KF_COMPUTE_PROHIBITED))
            found = (int)device->ordinal;
    }
    return found;
}

/* An error such as "out of memory" says nothing of the code. */
static void find_failure(kf_trial *trial) {
    for (size_t i = 0; i < trial->module_count && !trial->failure[0]; i++)
        if (trial->cuda_errors[i] > 0 && !kf_error_blames_image(trial->cuda_errors[i]))
            snprintf(trial->failure, sizeof trial->failure,
                     "The driver gave error %d for module %zu, which is not about its code.",
                     trial->cuda_errors[i], i);
}

kf_status try_load(const void *machine, kf_binary *binary, const kf_setup *setup, const kf_result *untried,
                   kf_trial *trial, kf_error *error) {
    bool *wanted = kf_allocated(calloc(trial->module_count + 1, sizeof *wanted));
    const bool is_nvidia = untried->reason != KF_REASON_OTHER_VENDOR;
    for (size_t i = 0; is_nvidia && i < trial->module_count; i++)
        wanted[i] = is_worth_trying(binary, untried, i);
    const trial_task work = {binary, ordinal_of(machine, &setup->gpu), wanted, trial, NULL};
    const kf_status status = is_nvidia ? run_in_child(&work, error) : KF_OK;
    free(wanted);
    KF_TRY(status);
    find_failure(trial);
    return KF_OK;
}
