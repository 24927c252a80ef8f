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

/* `passes` has an entry for each of the survey's setups. Free the placement in any case. */
kf_status kf_placement_make(const kf_fleet *fleet, const kf_survey *survey, const bool *passes,
                            kf_placement *placement, kf_error *error);
void kf_placement_free(kf_placement *placement);

#endif
