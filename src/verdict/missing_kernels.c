#include "verdict/missing_kernels.h"

#include "verdict/kernels.h"

#include <stdlib.h>

typedef KF_ARRAY(const char *) names;

static kf_status gather_module(kf_judgement *judgement, size_t module, names *missing) {
    kf_module_state *state = &judgement->states[module];
    const kf_image_summary *summary;
    KF_TRY(kf_module_kernels(judgement, module, &summary));
    if (kf_summary_is_empty(summary))
        state->outcome = KF_OUTCOME_IGNORED;
    if (summary->legibility == KF_ILLEGIBLE_HERE && state->outcome == KF_OUTCOME_MISSING) {
        state->outcome = KF_OUTCOME_UNKNOWN;
        state->choice.reasons = KF_BIT(KF_REASON_KERNELS_UNKNOWN);
    }
    if (state->outcome != KF_OUTCOME_MISSING)
        return KF_OK;
    const char *pattern = judgement->options.kernel;
    KF_FOR_EACH_KERNEL (name, summary)
        if ((!pattern || kf_kernel_matches(judgement, pattern, name)) && !KF_PUSH(*missing, name))
            return KF_FAIL_MEMORY(judgement->error);
    return KF_OK;
}

kf_status kf_list_missing_kernels(kf_judgement *judgement) {
    names missing = {0};
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < kf_module_count(judgement); i++)
        if (kf_outcome_is_lacking(judgement->states[i].outcome))
            status = gather_module(judgement, i, &missing);
    if (missing.count)
        qsort((void *)missing.items, missing.count, sizeof *missing.items, kf_compare_strings);
    for (size_t i = 0; status == KF_OK && i < missing.count; i++)
        if (i == 0 || strcmp(missing.items[i - 1], missing.items[i]) != 0)
            status = kf_result_add_missing_kernel(judgement->result, missing.items[i], judgement->error);
    free((void *)missing.items);
    return status;
}
