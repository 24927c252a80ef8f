#include "report/fleet.h"

#include <stdlib.h>

enum { RUNS, DOES_NOT_RUN, UNJUDGED };

static void mark(const kf_fleet *fleet, const kf_words *hosts, uint8_t fate, uint8_t *fates) {
    for (size_t i = 0; i < hosts->count; i++)
        fates[kf_fleet_index_of(fleet, hosts->items[i])] = fate;
}

kf_status kf_placement_make(const kf_fleet *fleet, const kf_survey *survey, kf_policy policy,
                            kf_placement *placement, kf_error *error) {
    *placement = (kf_placement){.fleet = fleet};
    uint8_t *fates = calloc(fleet->hosts.count, 1);
    if (!fates)
        return KF_FAIL_MEMORY(error);
    for (size_t s = 0; s < survey->setups.count; s++)
        if (kf_setup_exit_status(survey, s, policy) != 0)
            mark(fleet, &survey->setups.items[s].hosts, DOES_NOT_RUN, fates);
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        mark(fleet, &fleet->unjudged.items[i].hosts, UNJUDGED, fates);
        placement->has_broken |= fleet->unjudged.items[i].broken;
    }
    bool stored = true;
    for (size_t i = 0; stored && i < fleet->hosts.count; i++) {
        kf_words *list = fates[i] == RUNS ? &placement->running : &placement->excluded;
        stored = KF_PUSH(*list, fleet->hosts.items[i].name);
        placement->unjudged += fates[i] == UNJUDGED;
    }
    free(fates);
    return stored ? KF_OK : KF_FAIL_MEMORY(error);
}

void kf_placement_free(kf_placement *placement) {
    free((void *)placement->running.items);
    free((void *)placement->excluded.items);
    *placement = (kf_placement){0};
}

static bool leaves_doubt(const kf_placement *placement) {
    return placement && (placement->has_broken || !placement->fleet->setups.count);
}

kf_verdict kf_fleet_verdict(const kf_placement *placement, const kf_survey *survey) {
    const kf_verdict verdict = kf_survey_verdict(survey);
    return leaves_doubt(placement) && verdict < KF_VERDICT_UNKNOWN ? KF_VERDICT_UNKNOWN : verdict;
}

int kf_fleet_exit_status(const kf_placement *placement, const kf_survey *survey, kf_policy policy) {
    const int status = kf_check_exit_status(survey, policy);
    if (status || !leaves_doubt(placement) || policy.allowed & 1U << KF_VERDICT_UNKNOWN)
        return status;
    return policy.denied & 1U << KF_VERDICT_UNKNOWN ? 1 : 2;
}
