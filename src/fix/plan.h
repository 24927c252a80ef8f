/* One cure for a whole environment. Nothing here reads a file, so it also serves an environment that is known
 * only from a lock file or from pasted text. */
#ifndef KF_FIX_PLAN_H
#define KF_FIX_PLAN_H

#include "fix/cure.h"
#include "fix/installer.h"

typedef struct kf_plan {
    const kf_step *steps;   /* may be NULL */
    kf_installer installer; /* for which they are spelled */
    size_t cures;           /* how many findings they are from */
    bool is_whole;          /* they leave no error */
} kf_plan;

typedef KF_ARRAY(kf_plan) kf_plans; /* one for each environment */

typedef KF_ARRAY(const kf_step *) kf_step_lists;

/* The steps of several cures as one list: removals, installs, builds, other programs, and then variables.
 * Like steps become one, and a package is installed once, as the first step that replaces it says. Changes of
 * the driver are left out. */
const kf_step *kf_merge_steps(kf_pool *pool, const kf_step_lists *lists);

/* The name that a word of a step starts with: as it is spelled there, and normalised. */
const char *kf_title_in(kf_pool *pool, const char *word);
const char *kf_name_in(kf_pool *pool, const char *word);

#endif
