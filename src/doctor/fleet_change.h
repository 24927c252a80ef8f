/* The one change that lets the most of a fleet's machines run a subject. */
#ifndef KF_DOCTOR_FLEET_CHANGE_H
#define KF_DOCTOR_FLEET_CHANGE_H

#include "doctor/fleet.h"

typedef struct kf_judged_setup {
    kf_setup setup;
    kf_reading *reading;
    size_t place; /* among the reading's setups */
    kf_diagnosis diagnosis;
    int status;     /* as an exit status */
    bool is_served; /* by the change */
} kf_judged_setup;

typedef KF_ARRAY(kf_judged_setup) kf_judged_setups;

/* Fills in what the outcome and the setups say of the change. There are no plans for a change of driver. */
kf_plans kf_choose_change(kf_pool *pool, const kf_fleet *fleet, kf_judged_setups *all,
                          kf_fleet_outcome *outcome);

/* A cure for one pair of GPU and driver may break the others, so it gives way to the change, or loses its
 * command. */
void kf_fit_cure_to_fleet(kf_pool *pool, kf_finding *finding, bool is_served);

/* Fills in the hosts that have any of the setups. */
void kf_list_hosts(kf_pool *pool, const kf_fleet *fleet, kf_machines *machines);

#endif
