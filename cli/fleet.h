/* What --fleet does for check and flags. */
#ifndef KF_CLI_FLEET_H
#define KF_CLI_FLEET_H

#include "report/check.h"

typedef enum scheduler { NO_SCHEDULER, SLURM, KUBERNETES } scheduler;

/* Reads the fleet, and adds its setups. */
kf_status use_fleet(kf_pool *pool, const char *path, const char *driver, kf_fleet *fleet, kf_setups *setups,
                    kf_error *error);

/* Prints nothing but the scheduler's value, and gives the exit status. */
int print_for_scheduler(scheduler kind, const kf_check_report *report);

#endif
