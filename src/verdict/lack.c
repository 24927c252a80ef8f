/* What kind of code is missing, which the rules across files ask. */
#include "verdict/steps.h"

#include "verdict/excuses.h"
#include "verdict/slimmed.h"

static bool is_missing_and_not_newer(const kf_judgement *judgement, size_t module, const void *unused) {
    (void)unused;
    const size_t count = kf_module_at(judgement, module)->image_count;
    bool all_newer = count > 0;
    for (size_t i = 0; i < count; i++)
        all_newer &= kf_images_of(judgement, module)[i].target.arch > judgement->gpu.target.arch;
    return judgement->states[module].outcome == KF_OUTCOME_MISSING && !all_newer;
}

static bool is_missing_and_plain(const kf_judgement *judgement, size_t module, const void *unused) {
    (void)unused;
    return judgement->states[module].outcome == KF_OUTCOME_MISSING &&
           !kf_module_is_specialised(judgement, module);
}

static bool is_missing_and_no_choice(const kf_judgement *judgement, size_t module, const void *unused) {
    (void)unused;
    return judgement->states[module].outcome == KF_OUTCOME_MISSING &&
           !kf_may_be_for_other_gpus(judgement, module);
}

static kf_status describe_older_lack(kf_judgement *judgement) {
    kf_witness other = {.found = true};
    if (judgement->should_choose)
        KF_TRY(kf_find_witness(judgement, is_missing_and_no_choice, NULL, &other));
    judgement->standing.lack = other.found ? KF_LACK_OTHER : KF_LACK_UNCHOSEN;
    return KF_OK;
}

kf_status kf_describe_lack(kf_judgement *judgement) {
    if (!judgement->reasons || judgement->reasons & ~KF_NOTHING_FITS ||
        judgement->gpu.target.kind != KF_CODE_SASS || kf_lost_code_to_slimming(judgement))
        return KF_OK;
    kf_witness other;
    KF_TRY(kf_find_witness(judgement, is_missing_and_not_newer, NULL, &other));
    if (other.found)
        return describe_older_lack(judgement);
    KF_TRY(kf_find_witness(judgement, is_missing_and_plain, NULL, &other));
    bool asks = false;
    if (!other.found)
        KF_TRY(kf_shows(judgement, KF_SIGN_ASKS_FOR_GPU, &asks));
    judgement->standing.lack = asks ? KF_LACK_NEWER_GUARDED : KF_LACK_NEWER;
    return KF_OK;
}
