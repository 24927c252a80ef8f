/* Adds machine code that is compiled from a binary's own PTX.
 *
 * A first pass over the paths gathers the PTX, which is then compiled into the cache. A second pass writes.
 */
#include "rewrite/repair/new_code.h"

#include "advice/flags.h"
#include "advice/reasons.h"
#include "advice/result.h"
#include "support/demangle.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

/* The work on one binary. */
typedef struct repair {
    kf_rewriting *file;
    kf_plan *plan;
    kf_remedy *remedies;  /* for the setup in hand */
    KF_ARRAY(int) served; /* the GPUs that have got their machine code */
    kf_text trouble;      /* why a named GPU will still not run it natively */
    bool has_work, will_fail;
} repair;

static int last_of_major(int cuda) {
    return cuda < KF_CUDA_MINOR_COMPATIBLE ? cuda : cuda / 1000 * 1000 + 990;
}

/* Each named driver whose GPU would load the new code must accept it. */
static kf_toolchain_need need_of(const repair *work, const kf_judgement *judgement) {
    const kf_target gpu = judgement->gpu.target;
    const kf_setups *setups = &work->file->rewriter->options->setups;
    kf_toolchain_need need = {.newest = kf_toolkits_for_gpu(kf_current_capability(gpu.arch)).newest};
    for (size_t i = 0; i < kf_plan_module_count(work->plan); i++) {
        need.oldest = KF_MAX(need.oldest, work->remedies[i].toolkit);
        need.links |= work->remedies[i].kind == KF_REMEDY_LINK;
    }
    /* A linker reads no cubin of a newer toolkit, and compressed ones do not show theirs. */
    need.oldest = KF_MAX(need.oldest, need.links ? judgement->contents->info.toolkit : 0);
    for (const kf_setup *each = setups->items; each < setups->items + setups->count; each++)
        if (each->driver.cuda && kf_driver_runs_toolkit(&each->driver, need.oldest) &&
            kf_target_fits(gpu, each->gpu.target, each->driver.cuda))
            need.newest = kf_tighter_bound(need.newest, last_of_major(each->driver.cuda));
    need.preferred_major = KF_MAX(need.oldest, judgement->runtime) / 1000;
    return need;
}

static kf_status choose_toolchain(repair *work, kf_repair_job *job, kf_error *error) {
    const kf_repairer *repairer = work->file->rewriter->context;
    const kf_toolchain_need need = need_of(work, job->judgement);
    kf_text *warning = &work->file->change->warning;
    const kf_status status = kf_choose_toolchain(&repairer->toolchains, need, &job->toolchain, error);
    if (status == KF_ERROR_UNSUPPORTED && work->file->rewriter->options->dry_run) {
        static const kf_toolchain absent;
        job->toolchain = &absent;
        work->will_fail = true;
        if (!warning->size)
            kf_text_add(warning, "To be repaired, %s", error->message);
        return KF_OK;
    }
    KF_TRY(status);
    if (!warning->size && !job->toolchain->version)
        kf_text_add(warning,
                    "A dry run starts no program, so it does not know whether the version of %s will do.",
                    job->toolchain->ptxas);
    if (!warning->size && job->toolchain->version / 1000 > need.preferred_major &&
        !job->judgement->driver_is_given) {
        kf_text_add(warning, "The ptxas is of a newer CUDA than the file, so the new code needs driver ");
        kf_text_add_driver_branch(warning, job->toolchain->version / 1000 * 1000);
        kf_text_add(warning, " or later.");
    }
    return KF_OK;
}

static kf_status apply(repair *work, kf_repair_job *job, size_t module, bool is_served, kf_error *error) {
    const kf_remedy remedy = work->remedies[module];
    kf_plan *plan = work->plan;
    if (remedy.kind == KF_REMEDY_RECOMPRESS) {
        const size_t image = kf_plan_module(plan, module)->first_image + (size_t)remedy.image;
        kf_payload *recoded = &plan->images[image].recoded;
        return work->file->rewriter->writes && !recoded->stored.source
                   ? kf_recode(plan, image, KF_COMPRESSION_LZ4, recoded, error)
                   : KF_OK;
    }
    if (is_served)
        return KF_OK;
    if (!job->toolchain)
        KF_TRY(choose_toolchain(work, job, error));
    return (remedy.kind == KF_REMEDY_LINK ? kf_add_linked_code : kf_add_compiled_code)(job, module, remedy,
                                                                                       error);
}

static const char *why_incurable(const kf_judgement *judgement) {
    const kf_reasons reasons = judgement->reasons;
    if (judgement->obstacles & KF_BIT(KF_REASON_DRIVER_TOO_OLD))
        return "its CUDA runtime is of a newer major version than the driver";
    if (judgement->obstacles)
        return "the driver does not support the GPU";
    if (reasons & KF_BIT(KF_REASON_OTHER_VENDOR) || judgement->gpu.target.kind != KF_CODE_SASS)
        return "only NVIDIA's PTX can be compiled";
    if (reasons & kf_reasons_of_class(KF_CLASS_NO_CODE))
        return judgement->verdict == KF_VERDICT_FAILS ? "it has no PTX for that GPU"
                                                      : "some of its modules have no PTX for that GPU";
    if (reasons & KF_BIT(KF_REASON_CODE_TOO_NEW) ||
        !kf_driver_runs_toolkit(&judgement->driver, judgement->contents->info.toolkit))
        return "its code is of a newer major version of CUDA than the driver";
    return "some of its code cannot be added to: loose PTX, a data section, a DLL, one of several device "
           "links, or a container that the program refers to directly";
}

static kf_status repair_for(repair *work, const kf_judgement *judgement, kf_error *error) {
    bool cures;
    KF_TRY(kf_find_remedies(judgement, work->remedies, &cures));
    const int gpu = judgement->gpu.target.arch;
    bool is_served = false;
    for (size_t i = 0; i < work->served.count; i++)
        is_served |= work->served.items[i] == gpu;
    kf_repair_job job = {work->file, work->plan, judgement, NULL};
    for (size_t i = 0; i < kf_plan_module_count(work->plan); i++) {
        if (work->remedies[i].kind && work->plan->modules[i].freedom == KF_MOVABLE) {
            work->has_work = true;
            KF_TRY(apply(work, &job, i, is_served, error));
        } else if (work->remedies[i].kind) {
            cures &= judgement->states[i].outcome == KF_OUTCOME_IGNORED ||
                     judgement->states[i].outcome == KF_OUTCOME_OTHER_GPUS;
        }
    }
    if (job.toolchain)
        KF_APPEND(&work->plan->pool, work->served, gpu);
    if (cures || judgement->standing.verdict <= KF_VERDICT_NATIVE || judgement->verdict == KF_VERDICT_UNKNOWN)
        return KF_OK;
    char name[KF_TARGET_NAME_SIZE];
    work->will_fail |= judgement->verdict >= KF_VERDICT_PARTIAL;
    if (!work->trouble.size)
        kf_text_add(&work->trouble, "for %s: %s", kf_gpu_capability(&judgement->gpu, name),
                    why_incurable(judgement));
    return KF_OK;
}

static kf_status repair_for_each_setup(repair *work, kf_error *error) {
    const kf_setups *setups = &work->file->rewriter->options->setups;
    const kf_subject subject = kf_subject_of(work->plan->binary);
    const kf_check_options options = {.struct_size = sizeof options, .demangle = kf_demangle};
    for (const kf_setup *each = setups->items; each < setups->items + setups->count; each++) {
        kf_judgement judgement;
        kf_status status =
            kf_judge(&subject, &(kf_inquiry){.gpu = &each->gpu, .driver = &each->driver, .options = &options},
                     &judgement, error);
        if (status == KF_OK)
            status = repair_for(work, &judgement, error);
        kf_judgement_free(&judgement);
        KF_TRY(status);
    }
    return KF_OK;
}

static kf_status fill_plan(kf_rewriting *file, kf_plan *plan, kf_error *error) {
    kf_change *change = file->change;
    repair work = {file, plan,
                   .remedies = kf_pool_allocate(&plan->pool, kf_plan_module_count(plan) * sizeof(kf_remedy))};
    kf_status status = repair_for_each_setup(&work, error);
    change->was_not_repaired = status != KF_OK;
    if (status == KF_OK && work.trouble.size && !work.has_work)
        status = KF_REFUSE(error, "it cannot be repaired %s", kf_text_string(&work.trouble));
    if (status == KF_OK && work.trouble.size)
        kf_text_add(&change->warning, "%sIt is not fully repaired %s.", change->warning.size ? " " : "",
                    kf_text_string(&work.trouble));
    if (status == KF_OK && work.has_work && !file->rewriter->writes) {
        change->fate = KF_FATE_REWRITTEN;
        change->may_not_run = work.will_fail;
    }
    kf_text_free(&work.trouble);
    return status;
}

static kf_status confirm(kf_rewriting *file, const kf_plan *plan, const kf_plan *written, kf_error *error) {
    for (size_t s = 0; plan->results[s]; s++) {
        const kf_verdict after = written->results[s]->verdict;
        char gpu[KF_TARGET_NAME_SIZE];
        if (after > plan->results[s]->verdict)
            return KF_REFUSE(error, "on %s it would be %s",
                             kf_gpu_capability(&file->rewriter->options->setups.items[s].gpu, gpu),
                             kf_verdict_name(after));
    }
    return kf_warn_of_new_stubs(plan, written, &file->change->warning, error);
}

static kf_status gather_compile_and_write(kf_pool *pool, kf_rewriter *rewriter, kf_rewrite_report *report,
                                          kf_error *error) {
    const kf_rewrite_options *options = rewriter->options;
    kf_repairer *repairer = rewriter->context;
    const kf_system system = kf_own_system();
    KF_TRY(kf_find_toolchains(pool, &system, options, &repairer->toolchains, error));
    if (!options->dry_run)
        KF_TRY(kf_cache_open(pool, &system, &repairer->cache, error));
    KF_TRY(kf_rewrite_paths(rewriter, report, error));
    if (options->dry_run)
        return KF_OK;
    kf_rewrite_report_free(report);
    *report = (kf_rewrite_report){0};
    if (repairer->cache.open_place && repairer->queue.jobs.count)
        KF_APPEND(&report->pool, report->notes,
                  kf_compose(&report->pool,
                             "The compiled code is not kept, since another user can change %s. Set "
                             "KERNFIT_CACHE to a folder of your own.",
                             repairer->cache.open_place));
    kf_queue_run(&repairer->queue, &repairer->cache, options->progress);
    rewriter->writes = true;
    rewriter->activity = "Writing";
    return kf_rewrite_paths(rewriter, report, error);
}

kf_status kf_repair(const kf_rewrite_options *options, kf_rewrite_report *report, kf_error *error) {
    *report = (kf_rewrite_report){0};
    kf_pool pool = {0};
    kf_repairer repairer = {.queue = KF_EMPTY_QUEUE};
    kf_rewriter rewriter = {.options = options,
                            .activity = "Reading",
                            .context = &repairer,
                            .fill_plan = fill_plan,
                            .confirm = confirm};
    kf_workers_init(&rewriter.workers);
    const kf_status status = gather_compile_and_write(&pool, &rewriter, report, error);
    kf_cache_close(&pool, &repairer.cache);
    kf_queue_free(&repairer.queue);
    kf_pool_free(&pool);
    return status;
}
