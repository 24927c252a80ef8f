/* Judges the loaded binaries on each GPU, asking the driver only if the answer depends on it. */
#include "runtime/startup.h"

#include "base/options.h"
#include "machine/machine.h"
#include "runtime/embedded.h"

#include <stdlib.h>

typedef struct survey {
    const void *address;
    kf_full_startup *startup;
} survey;

static bool policy_accepts(const kf_startup_options *policy, const kf_result *result) {
    switch (result->verdict) {
    case KF_VERDICT_NATIVE: return true;
    case KF_VERDICT_JIT: return !policy->refuse_jit;
    case KF_VERDICT_PARTIAL:
        return policy->accept_partial && (result->native || result->jit) &&
               !(policy->refuse_jit && result->jit);
    default: return false;
    }
}

static bool fares_worse(const kf_startup_options *policy, const kf_result *a, const kf_result *b) {
    const bool accepted = policy_accepts(policy, a);
    return accepted == policy_accepts(policy, b) ? a->verdict > b->verdict : !accepted;
}

static kf_status judge_binary(void *context, kf_binary *binary, kf_error *error) {
    const survey *in = context;
    kf_full_startup *startup = in->startup;
    const kf_startup_options *options = &startup->options;
    if (options->modules)
        kf_embedded_keep(binary, options->modules, options->module_count);
    startup->has_code = startup->has_code || binary->contents.modules.count;
    if (in->address)
        kf_text_add_file_name(&startup->subject, binary->path);
    for (size_t i = 0; i < startup->gpu_count; i++) {
        kf_gpu_answer *gpu = &startup->gpus[i];
        kf_result *result;
        KF_TRY(kf_check(binary, &gpu->summary.device->gpu, &startup->summary.machine->driver, options->check,
                        &result, error));
        if (!kf_startup_counts(in->address, result) ||
            (gpu->result && !fares_worse(options, result, gpu->result))) {
            kf_result_free(result);
            continue;
        }
        kf_result_free(gpu->result);
        gpu->result = result;
        kf_text_free(&gpu->binary);
        kf_text_add(&gpu->binary, "%s", binary->path);
    }
    return KF_OK;
}

static void forget_answers(kf_full_startup *startup) {
    for (size_t i = 0; i < startup->gpu_count; i++) {
        kf_result_free(startup->gpus[i].result);
        kf_text_free(&startup->gpus[i].binary);
        kf_text_free(&startup->gpus[i].why);
    }
    free(startup->gpus);
    startup->gpus = NULL;
    startup->gpu_count = 0;
    kf_text_free(&startup->subject);
}

static void settle_gpu(const kf_full_startup *startup, kf_gpu_answer *gpu) {
    kf_usability *summary = &gpu->summary;
    if (gpu->result) {
        summary->verdict = gpu->result->verdict;
        summary->cuda_error = gpu->result->cuda_error;
        summary->usable = policy_accepts(&startup->options, gpu->result) &&
                          summary->device->compute_mode != KF_COMPUTE_PROHIBITED;
    }
    if (!summary->usable)
        kf_startup_explain_gpu(startup, gpu);
}

static kf_status judge_on(const kf_machine *machine, const void *address, kf_full_startup *startup,
                          kf_error *error) {
    forget_answers(startup);
    startup->summary.machine = machine;
    startup->gpus = calloc(machine->device_count + 1, sizeof *startup->gpus);
    if (!startup->gpus)
        return KF_FAIL_MEMORY(error);
    startup->gpu_count = machine->device_count;
    for (size_t i = 0; i < startup->gpu_count; i++)
        startup->gpus[i].summary.device = kf_machine_device(machine, i);
    KF_TRY(kf_embedded_visit(address, judge_binary, &(survey){address, startup}, error));
    for (size_t i = 0; i < startup->gpu_count; i++)
        settle_gpu(startup, &startup->gpus[i]);
    return KF_OK;
}

static size_t count_usable(const kf_full_startup *startup) {
    size_t count = 0;
    for (size_t i = 0; i < startup->gpu_count; i++)
        count += startup->gpus[i].summary.usable;
    return count;
}

/* Which GPU has which ordinal does not matter when all are usable, or none. */
static bool needs_driver(const kf_full_startup *startup) {
    const kf_machine *machine = startup->summary.machine;
    if (!machine->doubts || !startup->has_code)
        return false;
    const size_t usable = count_usable(startup);
    if (usable == 0)
        return machine->doubts & KF_DOUBT_NO_NVML;
    return machine->state == KF_MACHINE_UNDECIDED || usable < startup->gpu_count || startup->options.confirm;
}

static kf_status probe_and_judge(const void *address, kf_full_startup *startup, kf_error *error) {
    if (!startup->options.machine)
        KF_TRY(kf_machine_probe_nvidia(NULL, &startup->own_machine, error));
    KF_TRY(judge_on(startup->own_machine ? startup->own_machine : startup->options.machine, address, startup,
                    error));
    if (startup->options.never_init || !needs_driver(startup))
        return KF_OK;
    const kf_probe_options ask = {
        .struct_size = sizeof ask, .ask_driver_on = KF_DOUBT_ANY, .avoid_nvml = true};
    kf_machine *machine;
    KF_TRY(kf_machine_probe_nvidia(&ask, &machine, error));
    kf_machine_free(startup->own_machine);
    startup->own_machine = machine;
    return judge_on(machine, address, startup, error);
}

kf_status kf_startup_judge(const void *address, const kf_startup_options *options, kf_full_startup **startup,
                           kf_error *error) {
    *startup = calloc(1, sizeof **startup);
    if (!*startup)
        return KF_FAIL_MEMORY(error);
    kf_startup_options *own = &(*startup)->options;
    KF_OPTIONS_COPY(own, options, kf_startup_options, confirm);
    if (own->confirm && own->never_init)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "a trial load needs cuInit, so confirm excludes never_init");
    return probe_and_judge(own->modules ? own->modules : address, *startup, error);
}

kf_status kf_startup_conclude(kf_full_startup *startup, kf_error *error) {
    kf_startup *summary = &startup->summary;
    const kf_machine *machine = summary->machine;
    const size_t usable = machine->state == KF_MACHINE_OK ? count_usable(startup) : 0;
    summary->on_every = usable && usable == startup->gpu_count;
    summary->on_any = summary->on_every || (usable && !(machine->doubts & KF_DOUBT_SELECTION));
    summary->device = summary->on_every ? 0 : -1;
    bool failed = startup->subject.failed;
    for (size_t i = startup->gpu_count; i--;) {
        kf_gpu_answer *gpu = &startup->gpus[i];
        if (usable && gpu->summary.usable && !machine->doubts)
            summary->device = (int)i;
        gpu->summary.result = gpu->result;
        gpu->summary.binary = gpu->binary.data;
        gpu->summary.why = kf_text_string(&gpu->why);
        failed = failed || gpu->why.failed || gpu->binary.failed;
    }
    if (summary->device < 0)
        kf_startup_explain(startup, count_usable(startup));
    summary->why = kf_text_string(&startup->why);
    return failed || startup->why.failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

void kf_startup_free(kf_startup *startup) {
    kf_full_startup *full = (kf_full_startup *)startup;
    if (!full)
        return;
    forget_answers(full);
    kf_text_free(&full->why);
    kf_machine_free(full->own_machine);
    free(full);
}

const kf_usability *kf_startup_gpu(const kf_startup *startup, size_t index) {
    const kf_full_startup *full = (const kf_full_startup *)startup;
    return index < full->gpu_count ? &full->gpus[index].summary : NULL;
}
