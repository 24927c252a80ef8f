#include "gate/claims.h"

#include "gate/package_rules.h"
#include "target/amd.h"
#include "target/versions.h"
#include "verdict/fit.h"

#include <stdlib.h>

enum { FIRST_VEGA = 0x900, MINOR_RELEASE = 10, FIRST_WITH_ALL = 11000 };

kf_target kf_gpu_of_claim(kf_target claim) {
    if (kf_target_vendor(claim) == KF_VENDOR_AMD) {
        kf_target gpu =
            claim.kind == KF_CODE_AMD ? claim : (kf_target){.kind = KF_CODE_AMD, .arch = FIRST_VEGA};
        for (int arch = 0; gpu.suffix == KF_SUFFIX_GENERIC && (arch = kf_amd_next_processor(arch));)
            if (kf_amd_generic_of(arch) == claim.arch)
                gpu = (kf_target){KF_CODE_AMD, KF_SUFFIX_NONE, claim.xnack, claim.sramecc, arch};
        return gpu;
    }
    size_t count;
    const int newest = kf_architectures(&count)[count - 1].capability;
    const bool is_for_later = claim.kind == KF_CODE_PTX && !claim.suffix;
    return (kf_target){.kind = KF_CODE_SASS,
                       .arch = is_for_later ? KF_MAX(claim.arch, (newest / 10 + 1) * 10) : claim.arch};
}

static size_t hidden_setup_of(kf_target claim, const kf_setup *setups, size_t count) {
    const kf_target gpu = kf_gpu_of_claim(claim);
    size_t at = 0;
    while (at < count && !(setups[at].is_hidden && kf_target_compare(setups[at].gpu.target, gpu) == 0))
        at++;
    return at;
}

static kf_status add_setups(kf_pool *pool, const char *text, int toolkit, kf_setups *setups,
                            kf_error *error) {
    kf_target_list list;
    kf_status status = kf_target_list_parse(text, toolkit, &list, error);
    for (size_t i = 0; status == KF_OK && i < list.targets.count; i++) {
        const kf_setup setup = {.gpu.target = kf_gpu_of_claim(list.targets.items[i]), .is_hidden = true};
        if (hidden_setup_of(list.targets.items[i], setups->items, setups->count) == setups->count)
            KF_APPEND(pool, *setups, setup);
    }
    free(list.targets.items);
    return status;
}

kf_status kf_claims_add_setups(kf_pool *pool, const kf_claims *claims, kf_setups *setups, kf_error *error) {
    if (claims->toolkit)
        return add_setups(pool, claims->text, claims->toolkit, setups, error);
    /* What `all` means is known only once the files have been read. */
    for (int toolkit = FIRST_WITH_ALL; toolkit <= kf_newest_release()->cuda; toolkit += MINOR_RELEASE)
        KF_TRY(add_setups(pool, claims->text, toolkit, setups, error));
    return KF_OK;
}

/* sm_90a serves for sm_90, since it runs on the same GPUs. The verdict tells whether AMD's features agree. */
static bool serves(kf_target held, kf_target claim) {
    if (held.kind != claim.kind || kf_current_capability(held.arch) != kf_current_capability(claim.arch))
        return false;
    return held.suffix == claim.suffix || (claim.kind == KF_CODE_SASS && held.suffix > claim.suffix &&
                                           kf_gpus_that_load(held) == kf_gpus_that_load(claim));
}

static bool holds(const kf_file *file, kf_target claim) {
    for (size_t i = 0; i < file->targets.count; i++)
        if (serves(file->targets.items[i].target, claim))
            return true;
    return false;
}

/* The files from `first` to `end` ship as one: a static library's objects, or one other file. */
static const kf_file *end_of_unit(const kf_file *first, const kf_file *limit) {
    const size_t size = kf_shipped_path_size(first);
    const kf_file *end = first + 1;
    while (first->member_size && end < limit && end->member_size && kf_shipped_path_size(end) == size &&
           memcmp(end->path, first->path, size) == 0)
        end++;
    return end;
}

/* Takes the standing of a file that has the target, on the target's GPU. */
static kf_verdict shortfall_of_modules(const kf_ruling *ruling, kf_target claim) {
    const kf_verdict verdict = ruling->standing.verdict;
    if (verdict <= (kf_is_machine_code(claim) ? KF_VERDICT_NATIVE : KF_VERDICT_JIT) ||
        claim.kind == KF_CODE_LTO || ruling->result->reasons == KF_BIT(KF_REASON_NEEDS_LINK))
        return KF_VERDICT_NONE;
    return verdict == KF_VERDICT_JIT ? KF_VERDICT_PARTIAL : verdict;
}

/* What is known of one claim while the files are gone through. */
typedef struct progress {
    size_t setup;
    bool is_held, is_missed;
    bool loose_code_holds; /* in the current input. Loose code files are alternatives, so one is enough */
} progress;

static void add_shortfall(kf_pool *pool, kf_claims *claims, kf_shortfall shortfall) {
    shortfall.standing.conditions = 1U << shortfall.standing.verdict;
    KF_APPEND(pool, claims->shortfalls, shortfall);
}

static void check_unit(kf_pool *pool, kf_claims *claims, const kf_file *first, const kf_file *end,
                       kf_target claim, progress *known) {
    bool is_held = kf_is_loose_code(first) && known->loose_code_holds;
    const kf_ruling *worst = NULL;
    for (const kf_file *file = first; file < end; file++) {
        const kf_ruling *ruling = file->rulings ? &file->rulings[known->setup] : NULL;
        is_held |= holds(file, claim);
        if (ruling && ruling->standing.verdict && (!worst || ruling->verdict > worst->verdict))
            worst = ruling;
    }
    known->is_held |= is_held;
    if (!worst)
        return;
    /* A file whose code lies elsewhere, or is of an unknown kind, may have the target. */
    const kf_reasons hidden = KF_BIT(KF_REASON_CODE_ELSEWHERE) | KF_BIT(KF_REASON_UNKNOWN_ENTRY);
    const kf_verdict verdict = is_held                           ? shortfall_of_modules(worst, claim)
                               : worst->result->reasons & hidden ? KF_VERDICT_UNKNOWN
                                                                 : KF_VERDICT_FAILS;
    known->is_missed |= verdict != KF_VERDICT_NONE;
    const kf_standing standing = {.verdict = verdict, .optional = worst->standing.optional};
    if (verdict)
        add_shortfall(pool, claims, (kf_shortfall){first, claim, standing, is_held});
}

static void check_input(kf_pool *pool, kf_claims *claims, const kf_file *first, const kf_file *end,
                        progress *known) {
    const kf_target *targets = claims->list.targets.items;
    for (size_t i = 0; i < claims->list.targets.count; i++) {
        known[i].loose_code_holds = false;
        for (const kf_file *file = first; file < end; file++)
            known[i].loose_code_holds |= holds(file, targets[i]) && kf_is_loose_code(file);
    }
    for (const kf_file *next; first < end; first = next) {
        next = end_of_unit(first, end);
        for (size_t i = 0; i < claims->list.targets.count; i++)
            check_unit(pool, claims, first, next, targets[i], &known[i]);
    }
}

static void check_all(kf_claims *claims, kf_survey *survey, progress *known) {
    kf_pool *pool = &survey->pool;
    const kf_target *targets = claims->list.targets.items;
    for (size_t i = 0; i < claims->list.targets.count; i++)
        known[i].setup = hidden_setup_of(targets[i], survey->setups.items, survey->setups.count);
    const kf_file *files = survey->files.items;
    for (size_t first = 0, end = 0; first < survey->files.count; first = end) {
        while (end < survey->files.count && files[end].input == files[first].input)
            end++;
        check_input(pool, claims, &files[first], &files[end], known);
    }
    /* A file that could not be read may have it. */
    const kf_verdict absent = kf_survey_error_count(survey) ? KF_VERDICT_UNKNOWN : KF_VERDICT_FAILS;
    for (size_t i = 0; i < claims->list.targets.count; i++)
        if (!known[i].is_held && !known[i].is_missed)
            add_shortfall(pool, claims, (kf_shortfall){.target = targets[i], .standing.verdict = absent});
}

/* Always one of the toolkits that the setups were made for. */
static int toolkit_of_files(const kf_survey *survey) {
    int toolkit = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        toolkit = KF_MAX(toolkit, survey->files.items[i].contents.info.toolkit);
    return toolkit ? kf_release_of_cuda(KF_MAX(toolkit, FIRST_WITH_ALL))->cuda : 0;
}

static void drop_hidden_setups(kf_survey *survey) {
    while (survey->setups.count && survey->setups.items[survey->setups.count - 1].is_hidden) {
        survey->setups.count--;
        for (size_t i = 0; i < survey->files.count; i++)
            if (survey->files.items[i].results)
                kf_result_free(survey->files.items[i].results[survey->setups.count]);
    }
}

kf_status kf_claims_check(kf_claims *claims, kf_survey *survey, kf_error *error) {
    const int toolkit = claims->toolkit ? claims->toolkit : toolkit_of_files(survey);
    KF_TRY(kf_target_list_parse(claims->text, toolkit, &claims->list, error));
    check_all(claims, survey, kf_pool_allocate(&survey->pool, claims->list.targets.count * sizeof(progress)));
    drop_hidden_setups(survey);
    return KF_OK;
}

void kf_claims_free(kf_claims *claims) {
    free(claims->list.targets.items);
}
