#include "report/causes.h"

#include "packages/inventory.h"

#include <stdlib.h>

static uint64_t bytes_of(const kf_file *file) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < file->targets.count; i++)
        bytes += file->targets.items[i].stored_bytes;
    return bytes;
}

/* A vendor's libraries come as another package's dependencies, and it is that one which a person can change.
 * Among equals, the package with the most device code is the likeliest to matter. */
static uint64_t rank_of(const kf_package *package, uint64_t bytes) {
    const uint64_t most_bytes = UINT64_MAX >> 2;
    const uint64_t is_vendors =
        strncmp(package->label, "nvidia_", 7) == 0 || kf_is_vendor_package(package->label);
    return is_vendors << 63 | (uint64_t)!package->is_requested << 62 |
           (most_bytes - KF_MIN(bytes, most_bytes));
}

/* Reasons of one class have one cure, but doubts are each their own. */
static const kf_reason_facts *kind_of(const kf_ruling *ruling) {
    const kf_reason_facts *facts = kf_facts_of_reason(ruling->result->reason);
    const bool shares_cure =
        (facts->reason_class == KF_CLASS_OLD_DRIVER || facts->reason_class == KF_CLASS_NO_CODE) &&
        facts->reason != KF_REASON_OTHER_VENDOR;
    return shares_cure ? kf_first_reason(kf_reasons_of_class(facts->reason_class)) : facts;
}

static int severity_of(const kf_ruling *ruling) {
    if (ruling->expected_gap)
        return 0;
    return kf_ruling_is_optional(ruling)           ? KF_VERDICT_PARTIAL
           : ruling->verdict >= KF_VERDICT_PARTIAL ? KF_VERDICT_FAILS
                                                   : (int)ruling->verdict;
}

static int compare_causes(const kf_ruling *a, const kf_ruling *b) {
    if (severity_of(a) != severity_of(b))
        return severity_of(b) - severity_of(a);
    return a->expected_gap ? strcmp(a->expected_gap, b->expected_gap) : KF_COMPARE(kind_of(a), kind_of(b));
}

static int compare_affected(const void *left, const void *right) {
    const kf_affected *a = left;
    const kf_affected *b = right;
    const int by_cause = compare_causes(a->ruling, b->ruling);
    if (by_cause || a->package_rank != b->package_rank)
        return by_cause ? by_cause : KF_COMPARE(a->package_rank, b->package_rank);
    if (a->file->package != b->file->package)
        return KF_COMPARE(a->file->package->index, b->file->package->index);
    return a->file->package && a->bytes != b->bytes ? KF_COMPARE(b->bytes, a->bytes)
                                                    : KF_COMPARE(a->file, b->file);
}

const uint64_t *kf_rank_packages(kf_pool *pool, const kf_survey *survey) {
    uint64_t *ranks = kf_pool_allocate(pool, (survey->packages.count + 1) * sizeof *ranks);
    for (size_t i = 0; i < survey->files.count; i++)
        ranks[kf_package_index(survey, &survey->files.items[i])] += bytes_of(&survey->files.items[i]);
    for (size_t i = 0; i < survey->packages.count; i++)
        ranks[i] = KF_MIN(rank_of(survey->packages.items[i], ranks[i]), UINT64_MAX - 1);
    ranks[survey->packages.count] = UINT64_MAX;
    return ranks;
}

static size_t gather(const kf_survey *survey, size_t setup, const uint64_t *ranks, kf_affected *found) {
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->rulings && file->rulings[setup].verdict > KF_VERDICT_NATIVE)
            found[count++] = (kf_affected){file, &file->rulings[setup], bytes_of(file),
                                           ranks[kf_package_index(survey, file)]};
    }
    qsort(found, count, sizeof *found, compare_affected);
    return count;
}

static kf_cause cause_at(const kf_affected *files, size_t left) {
    kf_cause cause = {files,         0, KF_VERDICT_NONE, kf_facts_of_reason(files->ruling->result->reason),
                      files->ruling, 0};
    for (; cause.count < left && compare_causes(files[cause.count].ruling, files->ruling) == 0;
         cause.count++) {
        const kf_ruling *ruling = files[cause.count].ruling;
        cause.verdict = KF_MAX(cause.verdict, ruling->verdict);
        cause.jit_bytes += ruling->result->jit_bytes;
        /* The driver that the most demanding file needs will do for all. */
        if (cause.reason->reason_class == KF_CLASS_OLD_DRIVER &&
            ruling->result->oldest_driver > cause.cure->result->oldest_driver)
            cause.cure = ruling;
    }
    return cause;
}

static bool is_trivial_jit(const kf_check_report *report, size_t setup, const kf_causes *causes) {
    const kf_tally tally = report->decision->setups[setup];
    if (tally.verdict != KF_VERDICT_JIT || tally.blocker || !causes->list.count ||
        causes->list.items->files->ruling->expected_gap || !kf_is_trivial_jit(causes->list.items->jit_bytes))
        return false;
    for (size_t i = 0; i < report->survey->files.count; i++) {
        const kf_ruling *rulings = report->survey->files.items[i].rulings;
        if (rulings && rulings[setup].verdict == KF_VERDICT_NATIVE)
            return true;
    }
    return false;
}

kf_causes kf_find_causes(kf_pool *pool, const kf_check_report *report, size_t setup) {
    const kf_survey *survey = report->survey;
    kf_causes causes = {0};
    kf_affected *files = kf_pool_allocate(pool, survey->files.count * sizeof *files);
    const size_t count = gather(survey, setup, kf_rank_packages(pool, survey), files);
    for (size_t first = 0; first < count;) {
        const kf_cause cause = cause_at(&files[first], count - first);
        KF_APPEND(pool, causes.list, cause);
        first += cause.count;
    }
    causes.is_trivial_jit = is_trivial_jit(report, setup, &causes);
    return causes;
}

bool kf_is_worth_fixing(const kf_check_report *report, size_t setup, kf_verdict verdict, uint64_t jit_bytes) {
    const kf_tally tally = report->decision->setups[setup];
    const bool jit_is_denied = tally.verdict == KF_VERDICT_JIT && tally.blocker;
    return verdict != KF_VERDICT_JIT || !kf_is_trivial_jit(jit_bytes) || jit_is_denied;
}

size_t kf_count_in_package(const kf_cause *cause, size_t first) {
    size_t end = first;
    while (end < cause->count && cause->files[end].file->package == cause->files[first].file->package)
        end++;
    return end - first;
}

void kf_text_add_package(kf_text *out, const kf_package *package) {
    kf_text_add_printable(out, package->label);
    kf_text_add(out, "%s", *package->version ? " " : "");
    kf_text_add_printable(out, package->version);
}

/* The advice from the first fix on, apart from the build flags. */
static uint64_t follows_flags(const kf_full_result *result) {
    for (size_t i = 0; i < result->advice.count && i < 64; i++)
        if (result->advice.items[i].kind == KF_ADVICE_FIX)
            return UINT64_MAX << i & ~result->build_flags;
    return 0;
}

static kf_advice advice_for_builder(const kf_ruling *ruling, size_t index, uint64_t hidden) {
    const uint64_t later = follows_flags(kf_full_result_of(ruling->result));
    size_t leading = 0;
    while (kf_ruling_advice_without(ruling, leading, hidden | later).text)
        leading++;
    leading -= ruling->note.text != NULL; /* which ends all advice */
    return index < leading ? kf_ruling_advice_without(ruling, index, hidden | later)
                           : kf_ruling_advice_without(ruling, index - leading, hidden | ~later);
}

kf_advice kf_shown_advice(const kf_check_report *report, const kf_file *file, const kf_ruling *ruling,
                          size_t index) {
    const kf_full_result *result = kf_full_result_of(ruling->result);
    const uint64_t hidden =
        kf_report_is_detailed(report)
            ? 0
            : result->details | (kf_is_installed_package(report, file) ? result->build_flags : 0);
    return report->is_gate ? advice_for_builder(ruling, index, hidden | result->other_build)
                           : kf_ruling_advice_without(ruling, index, hidden);
}
