/* The files that do not simply run on one setup, grouped by cause and then by package. */
#ifndef KF_REPORT_CAUSES_H
#define KF_REPORT_CAUSES_H

#include "report/check.h"

typedef struct kf_affected {
    const kf_file *file;
    const kf_ruling *ruling;
    uint64_t bytes;        /* of its device code */
    uint64_t package_rank; /* lower for a package that a person is likelier to have chosen */
} kf_affected;

/* Files that one change would cure, such as all those that need a newer driver. */
typedef struct kf_cause {
    const kf_affected *files; /* the first is the example */
    size_t count;
    kf_verdict verdict;            /* the worst of them */
    const kf_reason_facts *reason; /* the example's */
    const kf_ruling *cure;         /* the one whose fix serves for all */
    uint64_t jit_bytes;
} kf_cause;

typedef struct kf_causes {
    KF_ARRAY(kf_cause) list; /* the worst first, and expected gaps last */
    bool is_trivial_jit;     /* all is native, apart from a trivial amount of PTX that the policy accepts */
} kf_causes;

kf_causes kf_find_causes(kf_pool *pool, const kf_check_report *report, size_t setup);

/* False only for a trivial amount of JIT that the policy accepts. */
bool kf_is_worth_fixing(const kf_check_report *report, size_t setup, kf_verdict verdict, uint64_t jit_bytes);

/* How many files from `first` on belong to its package. */
size_t kf_count_in_package(const kf_cause *cause, size_t first);

/* The index of a file's package. Files without one come after the last. */
static inline size_t kf_package_index(const kf_survey *survey, const kf_file *file) {
    return file->package ? file->package->index : survey->packages.count;
}

/* The rank for each such index. */
const uint64_t *kf_rank_packages(kf_pool *pool, const kf_survey *survey);

/* "torch 2.16.0". */
void kf_text_add_package(kf_text *out, const kf_package *package);

/* Whether the file is of someone else's package. Whoever checks a wheel is likely to be its builder. */
static inline bool kf_is_installed_package(const kf_check_report *report, const kf_file *file) {
    return file->package && !report->is_gate && !kf_is_named_as_package(report->subject);
}

/* The advice for a report, as kf_ruling_advice gives it. Unless the report is verbose, it has no counts of
 * modules, and no build flags for a package that is someone else's. A gate leads with those flags, and offers
 * no other build. */
kf_advice kf_shown_advice(const kf_check_report *report, const kf_file *file, const kf_ruling *ruling,
                          size_t index);

#endif
