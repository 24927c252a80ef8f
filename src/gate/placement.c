#include "gate/placement.h"

enum { RUNS, DOES_NOT_RUN, UNJUDGED };

static void mark(const kf_fleet *fleet, const kf_words *hosts, uint8_t fate, uint8_t *fates) {
    for (size_t i = 0; i < hosts->count; i++)
        fates[kf_fleet_index_of(fleet, hosts->items[i])] = fate;
}

kf_placement kf_placement_make(kf_pool *pool, const kf_fleet *fleet, const kf_setup *setups, size_t count,
                               const bool *passes) {
    kf_placement placement = {.fleet = fleet};
    uint8_t *fates = kf_pool_allocate(pool, fleet->hosts.count);
    for (size_t s = 0; s < count; s++)
        if (!passes[s])
            mark(fleet, &setups[s].hosts, DOES_NOT_RUN, fates);
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        mark(fleet, &fleet->unjudged.items[i].hosts, UNJUDGED, fates);
        placement.has_broken |= fleet->unjudged.items[i].broken;
    }
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        kf_words *list = fates[i] == RUNS ? &placement.running : &placement.excluded;
        KF_APPEND(pool, *list, fleet->hosts.items[i].name);
        placement.unjudged += fates[i] == UNJUDGED;
    }
    return placement;
}
