/* The GPUs and drivers to judge against, from what a user names or a machine has. */
#ifndef KF_SURVEY_SETUPS_H
#define KF_SURVEY_SETUPS_H

#include "advice/flags.h"
#include "survey/survey.h"

#include <kernfit/machine.h>

/* It lives in a pool. */
typedef KF_ARRAY(kf_setup) kf_setups;

/* Adds a setup, unless one has its GPU. */
void kf_setups_add(kf_pool *pool, kf_setups *setups, kf_setup setup);

/* Adds every type of GPU of both vendors. */
void kf_setups_add_all(kf_pool *pool, kf_setups *setups);

/* Adds each GPU of a comma-separated list, once. "all" adds every type, and sets `*all`. */
kf_status kf_setups_add_named(kf_pool *pool, kf_setups *setups, const char *list, bool *all, kf_error *error);

/* Adds each model of GPU that a machine has, with its driver. */
void kf_setups_add_machine(kf_pool *pool, kf_setups *setups, const kf_machine *machine);

bool kf_setups_have_both_vendors(const kf_setups *setups);

/* For work that is about one vendor, on a machine that may also have an AMD GPU in its processor. */
void kf_setups_keep_first_vendor(kf_setups *setups);

/* Gives every setup the version of `driver`, and the JIT mode "force", "off" or "default". Either may be
 * NULL. */
kf_status kf_setups_override(kf_setups *setups, const char *driver, const char *jit, kf_error *error);

/* kf_flags_plan for these setups. With `all`, for those of NVIDIA's that the toolkit and driver know. */
kf_status kf_setups_plan_flags(const kf_setups *setups, bool all, kf_flags_options options, kf_flags *flags,
                               kf_error *error);

#endif
