/* Drops the images that no named GPU would load. */
#include "rewrite/slim.h"

#include "base/limits.h"
#include "rewrite/containers/modules.h"
#include "rewrite/plan/selection.h"
#include "target/jetpack.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>

/* Compression takes twice an image's size in memory, so larger ones go one at a time. */
#define SHARED_IMAGE_BYTES (8 * KF_MIB)

enum { DISK_BLOCK = 4096 };

static pthread_mutex_t large_image_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t dropped_bytes(const kf_plan *plan, size_t module) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        bytes += kf_plan_changes(plan, module)[i].dropped ? kf_plan_images(plan, module)[i].stored_size : 0;
    return bytes;
}

/* Takes back what may not be touched, and gives the bytes that stay only because their module is frozen. */
static uint64_t keep_untouchable(kf_plan *plan, bool deep, kf_change *change) {
    uint64_t frozen = 0;
    for (size_t i = 0; i < kf_plan_module_count(plan); i++) {
        const kf_freedom freedom = plan->modules[i].freedom;
        if (freedom != KF_FROZEN && (freedom != KF_IN_DATA || deep))
            continue;
        *(freedom == KF_FROZEN ? &frozen : &change->sums.deep_bytes) += dropped_bytes(plan, i);
        kf_plan_keep_module(plan, i);
        plan->modules[i].freedom = KF_FROZEN;
    }
    return frozen;
}

/* In a data section, only a whole block of zeros saves any disk. */
static kf_status compress_image(kf_plan *plan, size_t module, size_t index, kf_error *error) {
    const kf_image *image = kf_binary_image(plan->binary, index);
    const uint64_t least_saving =
        plan->modules[module].freedom == KF_IN_DATA ? DISK_BLOCK : KF_FATBIN_ALIGNMENT;
    if (image->stored_size <= least_saving)
        return KF_OK;
    kf_payload payload;
    if (image->size > SHARED_IMAGE_BYTES)
        pthread_mutex_lock(&large_image_lock);
    const kf_status status = kf_recode(plan, index, KF_COMPRESSION_ZSTD, &payload, error);
    if (image->size > SHARED_IMAGE_BYTES)
        pthread_mutex_unlock(&large_image_lock);
    if (status == KF_OK && payload.stored.size + least_saving < image->stored_size)
        plan->images[index].recoded = payload;
    return status;
}

/* The toolkit's linkers read the inputs of a link, and may read what is in a data section. Those from before
 * zstd could not. */
static bool may_compress(const kf_plan *plan, size_t module) {
    const kf_module *about = kf_plan_module(plan, module);
    const kf_freedom freedom = plan->modules[module].freedom;
    const bool only_driver_reads =
        freedom == KF_MOVABLE && !(plan->is_object && about->role == KF_ROLE_LINK_INPUT);
    return about->format == KF_FORMAT_FATBIN && (freedom == KF_MOVABLE || freedom == KF_IN_DATA) &&
           (only_driver_reads || plan->binary->contents.info.toolkit >= KF_CUDA_WRITES_ZSTD);
}

/* The newest driver that a setup may have, as a CUDA version; 0 when there is no limit. */
static int newest_driver(kf_target gpu, int named) {
    const kf_jetpack *last = kf_last_jetpack(gpu.arch);
    if (named)
        return named;
    return last ? last->cuda : kf_drivers_for_gpu(gpu.arch).newest;
}

static bool lacks_zstd(kf_target gpu, int named) {
    const int cuda = newest_driver(gpu, named);
    return gpu.kind == KF_CODE_SASS && cuda && cuda < KF_CUDA_READS_ZSTD;
}

/* A driver that was not named counts only if it could load the image at all. */
static bool is_for_old_driver(const kf_setups *setups, const kf_plan *plan, const kf_image *image) {
    for (const kf_setup *each = setups->items; each < setups->items + setups->count; each++) {
        const kf_driver driver = {.cuda = newest_driver(each->gpu.target, each->driver.cuda)};
        kf_target target = image->target;
        target.kind = target.kind == KF_CODE_LTO ? KF_CODE_PTX : target.kind;
        if (lacks_zstd(each->gpu.target, each->driver.cuda) &&
            kf_target_fit(target, each->gpu.target, driver.cuda).rank &&
            (each->driver.cuda || (!kf_driver_objections(image, &driver) &&
                                   kf_driver_runs_toolkit(&driver, plan->binary->contents.info.runtime))))
            return true;
    }
    return lacks_zstd(image->target, 0);
}

typedef struct compression {
    kf_plan *plan;
    const kf_setups *setups;
    atomic_uint_least64_t old_form_bytes;
} compression;

static kf_status compress_module(void *context, size_t module, kf_error *error) {
    compression *work = context;
    kf_plan *plan = work->plan;
    const kf_module *about = kf_plan_module(plan, module);
    if (!may_compress(plan, module))
        return KF_OK;
    kf_range headers[KF_MAX_MODULE_IMAGES];
    KF_TRY(kf_fatbin_entry_headers(plan, module, headers, error));
    for (size_t i = 0; i < about->image_count; i++) {
        const kf_image *image = &kf_plan_images(plan, module)[i];
        if (!headers[i].size || image->opaque || image->compression == KF_COMPRESSION_ZSTD ||
            kf_plan_changes(plan, module)[i].dropped)
            continue;
        if (is_for_old_driver(work->setups, plan, image))
            work->old_form_bytes += image->stored_size;
        else
            KF_TRY(compress_image(plan, module, about->first_image + i, error));
    }
    return KF_OK;
}

static kf_status compress_images(kf_rewriting *file, kf_plan *plan, kf_error *error) {
    compression work = {plan, &file->rewriter->options->setups, 0};
    KF_TRY(kf_for_each(&file->rewriter->workers, kf_plan_module_count(plan), compress_module, &work, error));
    const kf_contents *contents = &plan->binary->contents;
    kf_change_sums *sums = &file->change->sums;
    sums->old_form_bytes = work.old_form_bytes;
    for (size_t i = 0; !sums->driver && i < contents->images.count; i++)
        if (plan->images[i].recoded.stored.source)
            sums->driver = KF_MAX(KF_CUDA_READS_ZSTD, kf_drivers_for_contents(contents).oldest);
    return KF_OK;
}

static kf_status fill_record(const kf_rewriting *file, kf_plan *plan, kf_error *error) {
    const kf_rewriter *rewriter = file->rewriter;
    const kf_slimmer *slimmer = rewriter->context;
    KF_TRY(kf_fill_slim_record(plan, &rewriter->options->setups,
                               rewriter->writes ? &slimmer->every_type : NULL, error));
    if (file->library_record)
        kf_slim_record_merge(&plan->record, file->library_record);
    if (file->library_record && file->is_for_other_gpus) {
        *file->library_record = plan->record;
        plan->record.count = 0;
    }
    return KF_OK;
}

static kf_status fill_plan(kf_rewriting *file, kf_plan *plan, kf_error *error) {
    kf_rewriter *rewriter = file->rewriter;
    const kf_slimmer *slimmer = rewriter->context;
    if (file->change->nothing_loads && !file->is_for_other_gpus)
        return KF_REFUSE(error, "no named GPU runs it, so it would lose all its code");
    plan->must_not_grow = true;
    if (!rewriter->options->keeps_all)
        KF_TRY(kf_drop_unused_images(plan, &slimmer->loaders, &rewriter->options->targets, error));
    const uint64_t frozen = keep_untouchable(plan, rewriter->options->deep, file->change);
    if (rewriter->options->compress)
        KF_TRY(compress_images(file, plan, error));
    if (frozen && !kf_plan_changes_anything(plan))
        return KF_REFUSE(error, "its device code is stored in a way that cannot be changed safely");
    for (size_t i = 0; i < kf_plan_module_count(plan); i++)
        if (kf_plan_kept_images(plan, i) < kf_plan_module(plan, i)->image_count)
            return fill_record(file, plan, error);
    return KF_OK;
}

/* Where an image comes among those of its module that stay; -1 when it does not. */
static int position_among_kept(const kf_plan *plan, size_t module, int image) {
    int position = 0;
    for (int i = 0; i < image; i++)
        position += !kf_plan_changes(plan, module)[i].dropped;
    return image < 0 || kf_plan_changes(plan, module)[image].dropped ? -1 : position;
}

/* Whether the GPU is named only by PTX in the list of targets, so that it may lose its machine code. */
static bool is_left_to_jit(const kf_target_list *list, kf_target gpu) {
    for (size_t i = 0; i < list->targets.count; i++)
        if (kf_is_machine_code(list->targets.items[i]) && list->targets.items[i].arch == gpu.arch)
            return false;
    return list->targets.count > 0;
}

static kf_status confirm(kf_rewriting *file, const kf_plan *plan, const kf_plan *written, kf_error *error) {
    const kf_rewrite_options *options = file->rewriter->options;
    for (size_t s = 0; plan->results[s]; s++) {
        const kf_verdict before = plan->results[s]->verdict;
        const kf_verdict after = written->results[s]->verdict;
        char gpu[KF_TARGET_NAME_SIZE];
        kf_gpu_capability(&options->setups.items[s].gpu, gpu);
        if (is_left_to_jit(&options->targets, options->setups.items[s].gpu.target) &&
            (kf_verdict_runs(after) || after == before))
            continue;
        if (before != after)
            return KF_REFUSE(error, "on %s it would be %s, not %s", gpu, kf_verdict_name(after),
                             kf_verdict_name(before));
        for (size_t m = 0; m < kf_plan_module_count(plan); m++) {
            const int loaded = kf_result_load(plan->results[s], m)->image;
            const kf_load *now = kf_result_load(written->results[s], kf_written_module(plan, m, written));
            if (loaded >= 0 && (!now || now->image < 0 || now->image != position_among_kept(plan, m, loaded)))
                return KF_REFUSE(error, "%s would load another image of module %zu", gpu, m);
        }
    }
    return KF_OK;
}

void kf_slimmer_open(const kf_rewrite_options *options, kf_slimmer *slimmer) {
    *slimmer = (kf_slimmer){
        .rewriter = {.options = options,
                     .activity = "Slimming",
                     .writes = !options->dry_run,
                     .drops_code = true,
                     .context = slimmer,
                     .fill_plan = fill_plan,
                     .confirm = confirm},
    };
    kf_setups_add_all(&slimmer->pool, &slimmer->every_type);
    kf_setups native = {0};
    for (size_t i = 0; i < options->setups.count; i++)
        if (!is_left_to_jit(&options->targets, options->setups.items[i].gpu.target))
            KF_APPEND(&slimmer->pool, native, options->setups.items[i]);
    slimmer->loaders = kf_list_loaders(&native, options->keep_ptx);
}

void kf_slimmer_close(kf_slimmer *slimmer) {
    free(slimmer->loaders.items);
    kf_pool_free(&slimmer->pool);
}

static void note_compression(const kf_rewrite_options *options, kf_rewrite_report *report) {
    kf_change_sums sums = {0};
    for (size_t i = 0; i < report->files.count; i++)
        kf_change_add_sums(&sums, report->files.items[i].sums);
    kf_text note = {0};
    if (sums.driver) {
        kf_text_add(&note, "The recompressed code needs driver ");
        kf_text_add_driver_branch(&note, sums.driver);
        kf_text_add(&note, " or later.%s", sums.old_form_bytes ? " " : "");
    }
    if (sums.old_form_bytes) {
        kf_text_add_size(&note, sums.old_form_bytes);
        kf_text_add(&note, " of code was not recompressed, so that drivers before ");
        kf_text_add_driver_branch(&note, KF_CUDA_READS_ZSTD);
        kf_text_add(&note, " still read it.");
    }
    if (options->keeps_all && !options->compress)
        kf_text_add(&note, "--gpu all keeps every image. Add --compress to make them smaller.");
    if (note.size)
        kf_rewrite_add_note(report, &note);
}

kf_status kf_slim(const kf_rewrite_options *options, kf_rewrite_report *report, kf_error *error) {
    *report = (kf_rewrite_report){0};
    kf_slimmer slimmer;
    kf_slimmer_open(options, &slimmer);
    kf_workers_init(&slimmer.rewriter.workers);
    const kf_status status = kf_rewrite_paths(&slimmer.rewriter, report, error);
    note_compression(options, report);
    kf_slimmer_close(&slimmer);
    return status;
}
