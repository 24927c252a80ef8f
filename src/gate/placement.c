#include "gate/placement.h"

#include <stdlib.h>

enum { RUNS, DOES_NOT_RUN, UNJUDGED };

static void mark(const kf_fleet *fleet, const kf_words *hosts, uint8_t fate, uint8_t *fates) {
    for (size_t i = 0; i < hosts->count; i++)
        fates[kf_fleet_index_of(fleet, hosts->items[i])] = fate;
}

kf_status kf_placement_make(const kf_fleet *fleet, const kf_survey *survey, const bool *passes,
                            kf_placement *placement, kf_error *error) {
    *placement = (kf_placement){.fleet = fleet};
    uint8_t *fates = calloc(fleet->hosts.count, 1);
    if (!fates)
        return KF_FAIL_MEMORY(error);
    for (size_t s = 0; s < survey->setups.count; s++)
        if (!passes[s])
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
