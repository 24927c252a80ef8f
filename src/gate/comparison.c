#include "gate/comparison.h"

#include "gate/indirect_code.h"
#include "verdict/fit.h"

#include <stdlib.h>
#include <string.h>

typedef struct comparer {
    kf_comparison *comparison;
    const kf_survey *survey;
    kf_policy policy;
    bool *is_counterpart;      /* for each file of the survey */
    const kf_file **stand_ins; /* for each setup, once it is known */
    bool has_new_files;
    unsigned processors; /* that the files were built for, with a bit for each */
    kf_pool *pool;
} comparer;

static size_t setup_of(const comparer *compare, kf_target gpu, int driver) {
    return kf_find_setup(compare->survey->setups.items, compare->survey->setups.count, gpu, driver);
}

/* The first release did not see PTX that is kept as text, so its baselines say nothing of that. Otherwise an
 * unchanged library, such as cuDNN, would seem to have gained code that needs the JIT. */
static bool is_beyond_baseline(const comparer *compare, const kf_loss *loss) {
    const kf_file *file = loss->file;
    const kf_result *result = file->rulings[loss->setup].result;
    if (compare->comparison->baseline->covers_embedded_ptx || !file->text_modules)
        return false;
    return !loss->earlier_path
               ? kf_is_only_text_ptx(file)
               : result->native && !result->jit && result->reasons == KF_BIT(KF_REASON_PTX_TOO_NEW) &&
                     result->missing <= file->text_modules;
}

/* False if what the file does under this setup keeps the promise, or is accepted. */
static bool is_loss(const comparer *compare, kf_loss *loss) {
    const bool by_driver = compare->survey->setups.items[loss->setup].driver.cuda != 0;
    loss->kind = by_driver ? KF_LOSS_DRIVER : KF_LOSS_GPU;
    if (!loss->file)
        return true;
    const kf_ruling *ruling = &loss->file->rulings[loss->setup];
    const kf_policy policy = compare->policy;
    kf_verdict now = ruling->verdict;
    if (ruling->expected_gap || is_beyond_baseline(compare, loss) ||
        policy.allowed & 1U << now & 1U << KF_VERDICT_NONE)
        return false;
    /* A new file may well be for another vendor, or hold no kernels. An earlier one had some for this GPU. */
    if (now == KF_VERDICT_NONE)
        return loss->earlier_path && ruling->result->reason != KF_REASON_NO_SUCH_KERNEL;
    /* Accepting missing kernels does not accept the JIT for the others. */
    if (now >= KF_VERDICT_UNKNOWN && kf_policy_allows(policy, ruling->standing))
        now = ruling->result->jit ? KF_VERDICT_JIT : KF_VERDICT_NATIVE;
    if (now == KF_VERDICT_JIT || now == KF_VERDICT_UNKNOWN)
        loss->kind = now == KF_VERDICT_JIT ? KF_LOSS_JIT : KF_LOSS_UNKNOWN;
    return now > loss->was && !(policy.allowed & 1U << now);
}

/* A Jetson has an Arm processor. A file of device code alone goes with the programs beside it. */
static bool is_out_of_reach(const comparer *compare, const kf_file *file, kf_target gpu) {
    const unsigned processors =
        file && file->contents.processor ? 1U << file->contents.processor : compare->processors;
    return gpu.kind == KF_CODE_SASS && kf_is_jetson(gpu.arch) && processors == 1U << KF_HOST_X86_64;
}

static void hold_to(comparer *compare, const kf_file *file, const char *earlier_path, kf_promise promise) {
    if (is_out_of_reach(compare, file, promise.gpu))
        return;
    kf_loss newest = {0, setup_of(compare, promise.gpu, 0), promise.verdict, file, earlier_path};
    kf_loss oldest = newest;
    oldest.setup = setup_of(compare, promise.gpu, promise.oldest_driver);
    const bool lost = is_loss(compare, &newest);
    if (lost)
        KF_APPEND(compare->pool, compare->comparison->losses, newest);
    if (is_loss(compare, &oldest) && (!lost || (newest.kind == KF_LOSS_JIT && oldest.kind == KF_LOSS_DRIVER)))
        KF_APPEND(compare->pool, compare->comparison->losses, oldest);
}

static int rank_of(const kf_ruling *ruling) {
    return ruling->verdict == KF_VERDICT_NONE ? KF_VERDICT_FAILS + 1 : (int)ruling->verdict;
}

/* A file with no counterpart was renamed, split or merged. So the new file that does best stands in for it,
 * or with none, the best of all. */
static const kf_file *best_stand_in(const comparer *compare, kf_promise promise) {
    const size_t newest = setup_of(compare, promise.gpu, 0);
    const size_t oldest = setup_of(compare, promise.gpu, promise.oldest_driver);
    if (compare->stand_ins[oldest])
        return compare->stand_ins[oldest];
    const kf_file *best = NULL;
    int best_rank = INT32_MAX;
    for (size_t i = 0; i < compare->survey->files.count; i++) {
        const kf_file *file = &compare->survey->files.items[i];
        if (!file->results || (compare->has_new_files && compare->is_counterpart[i]))
            continue;
        const int rank = rank_of(&file->rulings[newest]) << 8 | rank_of(&file->rulings[oldest]);
        if (rank < best_rank) {
            best = file;
            best_rank = rank;
        }
    }
    return compare->stand_ins[oldest] = best;
}

static void compare_files(comparer *compare, const kf_file **counterparts) {
    const kf_baseline *baseline = compare->comparison->baseline;
    const kf_survey *survey = compare->survey;
    const kf_file_index index = kf_file_index_build(compare->pool, survey);
    for (size_t i = 0; i < baseline->files.count; i++)
        if ((counterparts[i] = kf_baseline_match(&index, baseline->files.items[i].path)))
            compare->is_counterpart[counterparts[i] - survey->files.items] = true;
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!survey->files.items[i].results || compare->is_counterpart[i])
            continue;
        compare->has_new_files = true;
        for (size_t p = 0; p < baseline->whole.count; p++)
            hold_to(compare, &survey->files.items[i], NULL, baseline->whole.items[p]);
    }
    for (size_t i = 0; i < baseline->files.count; i++) {
        const kf_baseline_file *earlier = &baseline->files.items[i];
        if (!counterparts[i])
            KF_APPEND(compare->pool, compare->comparison->gone, earlier->path);
        for (size_t p = 0; p < earlier->promises.count; p++) {
            const kf_promise promise = earlier->promises.items[p];
            hold_to(compare, counterparts[i] ? counterparts[i] : best_stand_in(compare, promise),
                    earlier->path, promise);
        }
    }
}

static int compare_places(const kf_loss *a, const kf_loss *b) {
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    return a->setup != b->setup ? (a->setup > b->setup) - (a->setup < b->setup)
                                : (a->file > b->file) - (a->file < b->file);
}

static int compare_losses(const void *left, const void *right) {
    const kf_loss *a = left;
    const kf_loss *b = right;
    const int order = compare_places(a, b);
    if (order || !a->earlier_path || !b->earlier_path)
        return order ? order : !a->earlier_path - !b->earlier_path;
    return strcmp(a->earlier_path, b->earlier_path);
}

kf_comparison kf_compare(kf_pool *pool, const kf_baseline *baseline, const kf_survey *survey,
                         kf_policy policy) {
    kf_comparison comparison = {.baseline = baseline};
    comparer compare = {&comparison,
                        survey,
                        policy,
                        .pool = pool,
                        .is_counterpart = kf_pool_allocate(pool, survey->files.count * sizeof(bool)),
                        .stand_ins = kf_pool_allocate(pool, (survey->setups.count + 1) * sizeof(kf_file *))};
    for (size_t i = 0; i < survey->files.count; i++)
        compare.processors |= 1U << survey->files.items[i].contents.processor & ~(1U << KF_HOST_UNKNOWN);
    compare_files(&compare, kf_pool_allocate(pool, baseline->files.count * sizeof(kf_file *)));
    kf_loss *losses = comparison.losses.items;
    size_t kept = 0;
    if (losses)
        qsort(losses, comparison.losses.count, sizeof *losses, compare_losses);
    for (size_t i = 0; losses && i < comparison.losses.count; i++)
        if (!kept || compare_places(&losses[kept - 1], &losses[i]) != 0)
            losses[kept++] = losses[i];
    comparison.losses.count = kept;
    return comparison;
}
