/* Which machines of a fleet run it. */
#ifndef KF_GATE_PLACEMENT_H
#define KF_GATE_PLACEMENT_H

#include "fleet/fleet.h"

/* A machine runs it if every one of its GPUs passes. All zeros is an empty placement. */
typedef struct kf_placement {
    const kf_fleet *fleet;
    kf_words running, excluded; /* together, all hosts */
    size_t unjudged;            /* how many of the excluded are listed as such */
    bool has_broken;
} kf_placement;

/* `passes` has an entry for each of the setups. */
kf_placement kf_placement_make(kf_pool *pool, const kf_fleet *fleet, const kf_setup *setups, size_t count,
                               const bool *passes);

#endif
