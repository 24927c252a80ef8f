/* A subject on many machines. It is read once, and judged once for each pair of GPU and driver. */
#ifndef KF_DOCTOR_FLEET_H
#define KF_DOCTOR_FLEET_H

#include "doctor/doctor.h"
#include "gate/placement.h"

/* Some of a fleet's machines. */
struct kf_machines {
    kf_setups setups;
    kf_words hosts; /* in the fleet's order */
};

struct kf_fleet_outcome {
    kf_placement placement;
    size_t failing; /* of the excluded machines; the others could not be judged */
    /* The one change that lets the most machines run it. With no steps here, it is the diagnosis's plans. */
    kf_cure change;
    size_t served; /* the machines that run it afterwards; 0 when no change is known to help */
    kf_machines
        moved; /* of a change of driver, those that get it; else those that run it now, and not then */
};

/* The request's setups are replaced by the fleet's. Each package gets its worst health, and each finding says
 * which machines have it. */
kf_status kf_diagnose_fleet(kf_pool *pool, const kf_doctor_request *request, const kf_fleet *fleet,
                            kf_diagnosis *diagnosis, kf_error *error);

#endif
