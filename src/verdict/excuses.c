#include "verdict/excuses.h"

#include "base/error.h"
#include "verdict/fit.h"
#include "verdict/gaps.h"
#include "verdict/slimmed.h"

/* What the whole binary shows. */
typedef struct evidence {
    bool specialised_fits; /* a module with only a and f targets fits this GPU */
    bool may_guard;        /* it may launch such modules only on the GPUs that they are for */
    kf_gap_cover gaps;
} evidence;

bool kf_module_is_specialised(const kf_judgement *judgement, size_t module) {
    const kf_image *images = kf_images_of(judgement, module);
    const size_t count = kf_module_at(judgement, module)->image_count;
    for (size_t i = 0; i < count; i++)
        if (!kf_is_specialised(images[i].target))
            return false;
    return count > 0;
}

static bool has_major_of_gpu(const kf_judgement *judgement, size_t module) {
    const kf_image *images = kf_images_of(judgement, module);
    for (size_t i = 0; i < kf_module_at(judgement, module)->image_count; i++)
        if (kf_has_same_major(images[i].target, judgement->gpu.target))
            return true;
    return false;
}

static bool nothing_fits(const kf_module_state *state) {
    return kf_outcome_is_lacking(state->fate) && !kf_is_refused(state);
}

/* For example sm_120a on a 12.1 GPU. */
static bool is_near_miss(const kf_judgement *judgement, size_t module) {
    return nothing_fits(&judgement->states[module]) && kf_module_is_specialised(judgement, module) &&
           has_major_of_gpu(judgement, module);
}

static bool is_specialised_and_fits(const kf_judgement *judgement, size_t module, const void *unused) {
    (void)unused;
    return !nothing_fits(&judgement->states[module]) && kf_module_is_specialised(judgement, module);
}

/* A file without a runtime leaves the choice to the program that it becomes part of. Calls of a static
 * runtime leave no name behind, so there only a large library is believed. */
static kf_status may_guard(const kf_judgement *judgement, bool *may) {
    enum { MODULES_OF_LARGE_LIBRARY = 16 };
    const kf_linkage linkage = judgement->contents->info.runtime_linkage;
    bool needs_guard = false;
    for (size_t i = 0; i < kf_module_count(judgement) && !needs_guard; i++)
        needs_guard = nothing_fits(&judgement->states[i]) && kf_module_is_specialised(judgement, i);
    *may = !needs_guard || linkage == KF_LINKAGE_NONE ||
           (linkage == KF_LINKAGE_STATIC && kf_module_count(judgement) >= MODULES_OF_LARGE_LIBRARY);
    return *may ? KF_OK : kf_shows(judgement, KF_SIGN_ASKS_FOR_GPU, may);
}

static kf_status gather_evidence(const kf_judgement *judgement, evidence *found) {
    bool any_near_miss = false;
    for (size_t i = 0; i < kf_module_count(judgement) && !any_near_miss; i++)
        any_near_miss = is_near_miss(judgement, i);
    kf_witness specialised = {0};
    if (any_near_miss && !judgement->options.strict)
        KF_TRY(kf_find_witness(judgement, is_specialised_and_fits, NULL, &specialised));
    found->specialised_fits = specialised.found;
    KF_TRY(may_guard(judgement, &found->may_guard));
    return kf_gap_cover_find(judgement, &found->gaps);
}

static kf_excuse general_excuse(const kf_judgement *judgement, const evidence *found, size_t module) {
    const kf_module_state *state = &judgement->states[module];
    /* A binary may link a module with others before it loads it, so a trial of it alone proves nothing. */
    const bool failed_trial = state->choice.reasons == KF_BIT(KF_REASON_TRIAL_FAILED);
    const bool may_be_refused = kf_is_text_ptx(judgement, module) && !judgement->needs_text_ptx;
    if (kf_module_at(judgement, module)->role == KF_ROLE_UNREGISTERED &&
        (failed_trial || (!judgement->options.strict && (may_be_refused || !kf_is_refused(state)))))
        return KF_EXCUSE_UNREGISTERED;
    if (judgement->options.strict || !nothing_fits(state))
        return KF_EXCUSE_NONE;
    if (found->may_guard && kf_module_is_specialised(judgement, module) &&
        (found->specialised_fits || !has_major_of_gpu(judgement, module)))
        return KF_EXCUSE_SPECIALISED;
    return KF_EXCUSE_NONE;
}

static kf_status excuse_of(const kf_judgement *judgement, const evidence *found, size_t module,
                           kf_module_excuse *excuse) {
    const kf_outcome fate = judgement->states[module].fate;
    *excuse = (kf_module_excuse){0};
    if (fate == KF_OUTCOME_IGNORED || fate == KF_OUTCOME_NATIVE)
        return KF_OK;
    excuse->kind = general_excuse(judgement, found, module);
    if (!excuse->kind)
        KF_TRY(kf_gap_of_module(judgement, &found->gaps, module, &excuse->gap));
    if (!excuse->kind && !excuse->gap)
        excuse->gap = kf_gap_of_slimming(judgement, module);
    if (excuse->gap)
        excuse->kind = KF_EXCUSE_EXPECTED_GAP;
    return KF_OK;
}

/* This comes last, because its evidence costs the most. Someone who asks about a kernel wants to hear of it.
 */
static kf_status excuse_by_choice(kf_judgement *judgement, kf_module_excuse *excuses) {
    if (judgement->options.strict || judgement->options.kernel || judgement->gpu.target.kind != KF_CODE_SASS)
        return KF_OK;
    kf_choosing choosing = KF_DOES_NOT_CHOOSE;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        if (excuses[i].kind || !kf_may_be_for_other_gpus(judgement, i))
            continue;
        if (choosing != KF_CHOOSES)
            KF_TRY(kf_chooses_at_run_time(judgement, &choosing));
        judgement->should_choose = choosing == KF_SHOULD_CHOOSE;
        if (choosing != KF_CHOOSES)
            break;
        excuses[i].kind = KF_EXCUSE_CHOSEN_AT_RUN_TIME;
    }
    return KF_OK;
}

kf_status kf_find_excuses(kf_judgement *judgement, kf_module_excuse *excuses) {
    KF_TRY(kf_needs_text_ptx(judgement, &judgement->needs_text_ptx));
    evidence found = {0};
    kf_status status = gather_evidence(judgement, &found);
    for (size_t i = 0; status == KF_OK && i < kf_module_count(judgement); i++)
        status = excuse_of(judgement, &found, i, &excuses[i]);
    kf_gap_cover_free(&found.gaps);
    return status == KF_OK ? excuse_by_choice(judgement, excuses) : status;
}
