#include "verdict/excuses.h"

#include "base/error.h"
#include "verdict/kernels.h"
#include "verdict/witness.h"

#include <stdlib.h>

typedef KF_ARRAY(const char *) names;

bool kf_is_text_ptx(const kf_judgement *judgement, size_t module) {
    const kf_module *about = kf_module_at(judgement, module);
    return about->format == KF_FORMAT_PTX && about->role == KF_ROLE_UNREGISTERED;
}

static bool is_text_that_loads(const kf_judgement *judgement, size_t module) {
    return kf_is_text_ptx(judgement, module) && kf_outcome_loads(judgement->states[module].fate);
}

static bool is_other_code(const kf_judgement *judgement, size_t module, const void *loads) {
    return !kf_is_text_ptx(judgement, module) &&
           kf_outcome_loads(judgement->states[module].fate) == *(const bool *)loads;
}

static kf_status has_other_code(const kf_judgement *judgement, bool loads, bool *found) {
    kf_witness witness;
    KF_TRY(kf_find_witness(judgement, is_other_code, &loads, &witness));
    *found = witness.found;
    return KF_OK;
}

static kf_status shares_a_kernel(const kf_judgement *judgement, names *in_text, bool *shares) {
    const kf_image_summary *summary;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        if (!is_text_that_loads(judgement, i))
            continue;
        KF_TRY(kf_module_kernels(judgement, i, &summary));
        KF_FOR_EACH_KERNEL (name, summary)
            if (!KF_PUSH(*in_text, name))
                return KF_FAIL_MEMORY(judgement->error);
    }
    if (!in_text->count)
        return KF_OK;
    qsort((void *)in_text->items, in_text->count, sizeof(char *), kf_compare_strings);
    for (size_t i = 0; i < kf_module_count(judgement) && !*shares; i++) {
        if (kf_is_text_ptx(judgement, i) || judgement->states[i].fate == KF_OUTCOME_IGNORED)
            continue;
        KF_TRY(kf_module_kernels(judgement, i, &summary));
        KF_FOR_EACH_KERNEL (name, summary)
            *shares |= bsearch((void *)&name, (void *)in_text->items, in_text->count, sizeof(char *),
                               kf_compare_strings) != NULL;
    }
    return KF_OK;
}

kf_status kf_needs_text_ptx(const kf_judgement *judgement, bool *needs) {
    bool some_fits = false;
    bool has_other = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const bool is_text = kf_is_text_ptx(judgement, i);
        some_fits |=
            is_text && (kf_outcome_loads(judgement->states[i].fate) || kf_is_refused(&judgement->states[i]));
        has_other |= !is_text;
    }
    /* With nothing else to run, the text counts in any case, and the search can be saved. */
    *needs = some_fits;
    if (!some_fits || !has_other)
        return KF_OK;
    bool compiles;
    KF_TRY(kf_shows(judgement, KF_SIGN_COMPILES_PTX, &compiles));
    *needs = !compiles;
    /* OptiX takes its programs as PTX, and compiles them in the driver. */
    return compiles ? kf_shows(judgement, KF_SIGN_USES_OPTIX, needs) : KF_OK;
}

kf_status kf_ignore_unrelated_text_ptx(kf_judgement *judgement) {
    bool found = false;
    for (size_t i = 0; i < kf_module_count(judgement) && !found; i++)
        found = is_text_that_loads(judgement, i);
    if (found)
        KF_TRY(has_other_code(judgement, false, &found));
    if (!found)
        return KF_OK;
    KF_TRY(has_other_code(judgement, true, &found));
    names in_text = {0};
    const kf_status status = found ? KF_OK : shares_a_kernel(judgement, &in_text, &found);
    free((void *)in_text.items);
    for (size_t i = 0; !found && i < kf_module_count(judgement); i++)
        if (is_text_that_loads(judgement, i))
            judgement->states[i].fate = KF_OUTCOME_IGNORED;
    return status;
}
