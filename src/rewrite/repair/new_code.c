#include "rewrite/repair/new_code.h"

#include "advice/flags.h"
#include "base/limits.h"
#include "rewrite/containers/modules.h"

#include <stdlib.h>

static kf_repairer *repairer_of(const kf_repair_job *job) {
    return job->file->rewriter->context;
}

/* CUDA 13 renamed 10.1 to 11.0. */
static kf_target as_toolchain_names_it(const kf_repair_job *job, kf_target target) {
    target.arch = kf_own_target(job->judgement->gpu.target, job->toolchain->version).arch;
    return target;
}

static kf_words start_command(const kf_repair_job *job, const char *program, kf_target target) {
    char name[KF_TARGET_NAME_SIZE];
    kf_pool *pool = &job->plan->pool;
    kf_words command = {0};
    KF_APPEND(pool, command, program);
    KF_APPEND(pool, command, "-m64");
    KF_APPEND(pool, command,
              kf_compose(pool, "-arch=%s", kf_target_name(as_toolchain_names_it(job, target), name)));
    return command;
}

static kf_status find_header(const kf_plan *plan, size_t module, int image, kf_range *header,
                             kf_error *error) {
    kf_range headers[KF_MAX_MODULE_IMAGES];
    KF_TRY(kf_fatbin_entry_headers(plan, module, headers, error));
    *header = headers[image];
    return header->size
               ? KF_OK
               : KF_REFUSE(error, "its fatbins have an index or other entries that cannot be changed safely");
}

/* Copies the result into the plan's scratch file. Whatever the queue has not made is made now. */
static kf_status fetch(const kf_repair_job *job, const kf_compilation *compilation, kf_range *cubin,
                       kf_error *error) {
    const kf_repairer *repairer = repairer_of(job);
    KF_TRY(kf_queue_failure(&repairer->queue, compilation->key, error));
    kf_view bytes;
    kf_status status = KF_OK;
    if (!kf_cache_read(&repairer->cache, compilation->key, &bytes)) {
        kf_view_close(&bytes);
        KF_TRY(kf_compilation_run(compilation, &repairer->cache, error));
        if (!kf_cache_read(&repairer->cache, compilation->key, &bytes))
            status = KF_FAIL(error, KF_ERROR_IO,
                             "the cache %s, which KERNFIT_CACHE moves, does not keep what is written to it",
                             repairer->cache.folder);
    }
    if (status == KF_OK)
        status = kf_scratch_add(job->plan->scratch, bytes.bytes, bytes.size, cubin, error);
    kf_view_close(&bytes);
    return status;
}

static kf_status compile_text(const kf_repair_job *job, kf_range header, kf_range ptx, kf_target target,
                              kf_range *cubin, kf_error *error) {
    kf_repairer *repairer = repairer_of(job);
    kf_compilation compilation = {.command = start_command(job, job->toolchain->ptxas, target),
                                  .input_suffix = ".ptx",
                                  .inputs = &ptx,
                                  .input_count = 1};
    KF_TRY(kf_add_stored_options(&job->plan->pool, header, &compilation.command, error));
    KF_TRY(kf_compilation_find_key(&compilation, job->toolchain, error));
    if (job->file->rewriter->writes)
        return fetch(job, &compilation, cubin, error);
    kf_view cached;
    const bool is_cached = kf_cache_read(&repairer->cache, compilation.key, &cached);
    kf_view_close(&cached);
    return is_cached ? KF_OK : kf_queue_add(&repairer->queue, &compilation, error);
}

/* Gives the cubin of an image: its own bytes, or what ptxas makes of them. */
static kf_status machine_code_of(const kf_repair_job *job, size_t module, int image, kf_range header,
                                 kf_range *cubin, kf_error *error) {
    const kf_image *about = &kf_plan_images(job->plan, module)[image];
    const bool is_ptx = about->target.kind == KF_CODE_PTX;
    job->file->change->sums.ptx_bytes += is_ptx ? about->size : 0;
    job->file->change->sums.modules += is_ptx;
    if (job->file->rewriter->options->dry_run)
        return is_ptx ? kf_add_stored_options(&job->plan->pool, header, &(kf_words){0}, error) : KF_OK;
    uint8_t *bytes;
    KF_TRY(kf_read_whole_image(
        job->plan->binary, kf_plan_module(job->plan, module)->first_image + (size_t)image, &bytes, error));
    const kf_source text = kf_source_of_memory(bytes, strlen((const char *)bytes));
    const kf_target target = {.kind = KF_CODE_SASS, .suffix = about->target.suffix};
    const kf_status status =
        is_ptx ? compile_text(job, header, kf_range_of(&text), target, cubin, error)
               : kf_scratch_add(job->plan->scratch, bytes, (size_t)about->size, cubin, error);
    free(bytes);
    return status;
}

static kf_status add_entry(const kf_repair_job *job, size_t module, kf_range cubin, kf_target target,
                           kf_range model, kf_error *error) {
    if (!job->file->rewriter->writes)
        return KF_OK;
    kf_view bytes;
    KF_TRY(kf_view_open(cubin, 0, cubin.size, "a new cubin", &bytes, error));
    const kf_status status =
        kf_add_cubin_entry(job->plan, module, &bytes, as_toolchain_names_it(job, target), model, error);
    kf_view_close(&bytes);
    return status;
}

kf_status kf_add_compiled_code(const kf_repair_job *job, size_t module, kf_remedy remedy, kf_error *error) {
    kf_range header;
    kf_range cubin = {0};
    KF_TRY(find_header(job->plan, module, remedy.image, &header, error));
    KF_TRY(machine_code_of(job, module, remedy.image, header, &cubin, error));
    return add_entry(job, module, cubin, remedy.target, header, error);
}

kf_status kf_add_linked_code(const kf_repair_job *job, size_t module, kf_remedy remedy, kf_error *error) {
    const kf_plan *plan = job->plan;
    kf_pool *pool = &job->plan->pool;
    kf_range *cubins = kf_pool_allocate(pool, kf_plan_module_count(plan) * sizeof *cubins);
    kf_compilation link = {.command = start_command(job, job->toolchain->nvlink, remedy.target),
                           .input_suffix = ".cubin",
                           .inputs = cubins};
    kf_range model = {0};
    bool is_debug = false;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        if (kf_plan_module(plan, i)->role != KF_ROLE_LINK_INPUT)
            continue;
        const int image = kf_choose(kf_plan_module(plan, i), kf_plan_images(plan, i),
                                    job->judgement->gpu.target, &job->judgement->driver)
                              .image;
        is_debug |= kf_plan_images(plan, i)[image].debug;
        KF_TRY(find_header(plan, i, image, &model, error));
        KF_TRY(machine_code_of(job, i, image, model, &cubins[link.input_count++], error));
    }
    if (is_debug)
        KF_APPEND(pool, link.command, "-g");
    if (!job->file->rewriter->writes)
        return KF_OK;
    kf_range linked;
    KF_TRY(kf_compilation_find_key(&link, job->toolchain, error));
    KF_TRY(fetch(job, &link, &linked, error));
    return add_entry(job, module, linked, remedy.target, model, error);
}
