#include "gate/decision.h"

static bool lacks_kernel(const kf_survey *survey) {
    bool lacks = false;
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t s = 0; survey->files.items[i].rulings && s < survey->setups.count; s++) {
            const kf_ruling *ruling = &survey->files.items[i].rulings[s];
            if (ruling->verdict != KF_VERDICT_NONE)
                return false;
            lacks = lacks || ruling->result->reason == KF_REASON_NO_SUCH_KERNEL;
        }
    return lacks;
}

static bool lacks_library(const kf_survey *survey) {
    for (size_t i = 0; i < survey->missing_libraries.count; i++)
        if (survey->missing_libraries.items[i].counts)
            return true;
    return false;
}

static void place(kf_pool *pool, const kf_survey *survey, const kf_gate *gate, kf_decision *decision,
                  kf_tally *all) {
    bool *passes = kf_pool_allocate(pool, survey->setups.count * sizeof *passes);
    for (size_t s = 0; s < survey->setups.count; s++)
        passes[s] =
            !decision->is_unreadable && kf_tally_answer(decision->setups[s], gate->policy) == KF_PASSES;
    decision->placement =
        kf_placement_make(pool, gate->fleet, survey->setups.items, survey->setups.count, passes);
    const bool passed = kf_tally_answer(*all, gate->policy) == KF_PASSES;
    if (decision->placement.has_broken || !survey->setups.count) {
        kf_tally_add_doubt(all, gate->policy);
        decision->answer = passed ? kf_tally_answer(*all, gate->policy) : decision->answer;
    }
    if (gate->one_machine_is_enough)
        decision->answer = decision->placement.running.count ? KF_PASSES : KF_DOES_NOT_PASS;
}

/* Against a baseline, only what is lost counts. `unknown` stands for the input that could not be judged. */
static void compare(kf_pool *pool, const kf_survey *survey, const kf_gate *gate, kf_tally unjudged,
                    kf_decision *decision) {
    decision->comparison = kf_compare(pool, gate->baseline, survey, gate->policy);
    kf_tally lost = {KF_VERDICT_NATIVE, unjudged.blocker};
    for (size_t i = 0; i < decision->comparison.losses.count; i++) {
        const bool is_doubt = decision->comparison.losses.items[i].kind == KF_LOSS_UNKNOWN;
        lost.blocker = KF_MAX(lost.blocker, is_doubt ? KF_VERDICT_UNKNOWN : KF_VERDICT_FAILS);
    }
    decision->answer = kf_tally_answer(lost, gate->policy);
}

static void add_claims(const kf_gate *gate, kf_tally *all) {
    kf_tally_add(all, gate->policy, (kf_standing){.verdict = KF_VERDICT_NATIVE});
    for (size_t i = 0; i < gate->claims->shortfalls.count; i++)
        kf_tally_add(all, gate->policy, gate->claims->shortfalls.items[i].standing);
}

/* When only the size is asked about, no verdict shows that there is device code. */
static void limit_size(kf_pool *pool, const kf_survey *survey, const kf_gate *gate, kf_decision *decision) {
    decision->size = kf_check_size(pool, survey, gate->max_size);
    if (decision->size.excesses.count)
        decision->answer = KF_DOES_NOT_PASS;
    else if (!survey->setups.count && !gate->claims && !gate->fleet && !decision->lacks_library &&
             survey->files.count)
        decision->answer = KF_PASSES;
}

static void add_refusals(const kf_survey *survey, const kf_gate *gate, kf_decision *decision, kf_tally *all) {
    for (size_t s = 0; s < survey->setups.count; s++)
        if (survey->setups.items[s].is_refused) {
            kf_tally_add(&decision->setups[s], gate->policy, (kf_standing){.verdict = KF_VERDICT_FAILS});
            kf_tally_add(all, gate->policy, (kf_standing){.verdict = KF_VERDICT_FAILS});
        }
}

kf_decision kf_decide(kf_pool *pool, const kf_survey *survey, const kf_gate *gate) {
    kf_decision decision = {.setups = kf_pool_allocate(pool, survey->setups.count * sizeof(kf_tally)),
                            .lacks_kernel = lacks_kernel(survey),
                            .lacks_library = lacks_library(survey)};
    decision.is_unreadable = decision.lacks_kernel || kf_survey_error_count(survey);
    kf_tally unjudged = {0};
    if (decision.is_unreadable || decision.lacks_library)
        kf_tally_add_doubt(&unjudged, gate->policy);
    kf_tally all = unjudged;
    for (size_t s = 0; s < survey->setups.count; s++)
        decision.setups[s] = unjudged;
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t s = 0; survey->files.items[i].rulings && s < survey->setups.count; s++) {
            kf_tally_add(&decision.setups[s], gate->policy, survey->files.items[i].rulings[s].standing);
            kf_tally_add(&all, gate->policy, survey->files.items[i].rulings[s].standing);
        }
    add_refusals(survey, gate, &decision, &all);
    if (gate->claims)
        add_claims(gate, &all);
    decision.answer = kf_tally_answer(all, gate->policy);
    if (gate->fleet)
        place(pool, survey, gate, &decision, &all);
    if (gate->baseline)
        compare(pool, survey, gate, unjudged, &decision);
    if (gate->max_size)
        limit_size(pool, survey, gate, &decision);
    if (decision.is_unreadable)
        decision.answer = KF_CANNOT_TELL;
    decision.verdict = all.verdict;
    return decision;
}
