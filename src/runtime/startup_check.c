/* The full start-up check, which may confirm its verdict by a trial load. */
#include "runtime/embedded.h"
#include "runtime/startup.h"
#include "verdict/judgement.h"

#include <kernfit/load.h>

#include <stdlib.h>

typedef KF_ARRAY(const void *) addresses;

static kf_status note_address(void *list, kf_binary *binary, kf_error *error) {
    return KF_PUSH(*(addresses *)list, binary->source.extents[0].bytes) ? KF_OK : KF_FAIL_MEMORY(error);
}

/* The first error among the modules that the verdict counts on. */
static int first_surprise(const kf_result *result, const int *cuda_errors) {
    const kf_load *load;
    for (size_t i = 0; (load = kf_result_load(result, i)) != NULL; i++)
        if (cuda_errors[i] > 0 && kf_outcome_loads(load->outcome))
            return cuda_errors[i];
    return 0;
}

static kf_status try_on_gpu(const kf_binary *binary, const kf_result *result, kf_gpu_answer *gpu,
                            kf_error *error) {
    int *cuda_errors = calloc(binary->contents.modules.count + 1, sizeof *cuda_errors);
    if (!cuda_errors)
        return KF_FAIL_MEMORY(error);
    kf_usability *summary = &gpu->summary;
    kf_error cause;
    const kf_status status = kf_try_modules(binary, (int)summary->device->ordinal, cuda_errors, &cause);
    const int surprise = status == KF_OK ? first_surprise(result, cuda_errors) : 0;
    free(cuda_errors);
    if (status != KF_OK && status != KF_ERROR_DRIVER)
        return KF_FAIL(error, status, "%s", cause.message);
    if (status == KF_OK && !surprise)
        return KF_OK;
    summary->usable = false;
    summary->cuda_error = surprise;
    kf_text_add_file_name(&gpu->why, binary->path);
    kf_text_add(&gpu->why, " should run on ");
    kf_text_add_gpu_model(&gpu->why, &summary->device->gpu);
    if (surprise)
        kf_text_add(&gpu->why, ", but a trial load failed with CUDA error %d.", surprise);
    else
        kf_text_add(&gpu->why, ", but a trial load failed: %s.", cause.message);
    return KF_OK;
}

static kf_status confirm_binary(const void *asked, kf_binary *binary, kf_full_startup *startup,
                                kf_error *error) {
    for (size_t i = 0; i < startup->gpu_count; i++) {
        kf_gpu_answer *gpu = &startup->gpus[i];
        if (!gpu->summary.usable)
            continue;
        kf_result *result;
        KF_TRY(kf_check(binary, &gpu->summary.device->gpu, &startup->summary.machine->driver,
                        startup->options.check, &result, error));
        const kf_status status =
            kf_startup_counts(asked, result) ? try_on_gpu(binary, result, gpu, error) : KF_OK;
        kf_result_free(result);
        KF_TRY(status);
    }
    return KF_OK;
}

/* The driver loads libraries of its own, so it cannot be called while the binaries are being listed. */
static kf_status confirm(const void *address, kf_full_startup *startup, kf_error *error) {
    addresses list = {0};
    kf_status status = kf_embedded_visit(address, note_address, &list, error);
    for (size_t i = 0; status == KF_OK && i < list.count; i++) {
        kf_binary *binary = NULL;
        status = kf_binary_from_address(list.items[i], &binary, error);
        if (status == KF_OK && startup->options.modules)
            kf_embedded_keep(binary, startup->options.modules, startup->options.module_count);
        if (status == KF_OK)
            status = confirm_binary(address, binary, startup, error);
        kf_binary_close(binary);
    }
    free((void *)list.items);
    return status;
}

kf_status kf_startup_check(const void *address, const kf_startup_options *options, kf_startup **startup,
                           kf_error *error) {
    if (!startup)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "kf_startup_check needs a place for its result");
    kf_full_startup *full;
    kf_status status = kf_startup_judge(address, options, &full, error);
    if (status == KF_OK && full->options.confirm)
        status = confirm(full->options.modules ? full->options.modules : address, full, error);
    if (status == KF_OK)
        status = kf_startup_conclude(full, error);
    *startup = status == KF_OK ? &full->summary : NULL;
    if (status != KF_OK)
        kf_startup_free((kf_startup *)full);
    return status;
}
