#include "gate/totals.h"

static bool is_worse(const kf_part *part, kf_verdict verdict, const kf_totals *sum) {
    if (!sum->worst || verdict < KF_VERDICT_PARTIAL || sum->verdict < KF_VERDICT_PARTIAL)
        return verdict > sum->verdict;
    /* Of one package's files that fail, the largest is the one that people know. */
    return part->asset && sum->worst->asset && part->asset->owner == sum->worst->asset->owner &&
           part->file->contents.info.module_count > sum->worst->file->contents.info.module_count;
}

kf_totals kf_add_up(kf_pool *pool, const kf_parts *parts, size_t setup) {
    kf_totals sum = {.verdict = KF_VERDICT_JIT};
    for (size_t i = 0; i < parts->count; i++) {
        const kf_part *part = &parts->items[i];
        if (!part->file || !part->file->rulings)
            continue;
        const kf_ruling *ruling = &part->file->rulings[setup];
        const kf_verdict verdict = ruling->standing.verdict;
        /* Another package may need what this one opens only on demand. */
        const bool is_needed = part->loading >= KF_LOADING_SHIPPED;
        if (is_needed && verdict && ruling->compat_condition)
            sum.on_compat = part;
        if (verdict >= KF_VERDICT_PARTIAL && (ruling->standing.optional || !is_needed)) {
            KF_APPEND(pool, sum.optional, part);
        } else if (is_needed && verdict > KF_VERDICT_NATIVE) {
            KF_APPEND(pool, sum.not_native, part);
            if (is_worse(part, verdict, &sum)) {
                sum.worst = part;
                sum.verdict = verdict;
            }
        }
    }
    return sum;
}
