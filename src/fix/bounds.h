/* Lists of clauses on a version, such as ">=1.2,<2". */
#ifndef KF_FIX_BOUNDS_H
#define KF_FIX_BOUNDS_H

#include "support/pool.h"

/* The one version that they ask for; NULL unless they are a single pin. */
const char *kf_exact_version(const char *clauses);

/* Whether some version can meet them all. */
bool kf_can_be_met(kf_pool *pool, const char *clauses);

/* Both lists as one, without the limits that a tighter one makes needless. */
const char *kf_join_bounds(kf_pool *pool, const char *first, const char *second);

/* Those that keep a version from rising. */
const char *kf_caps_among(kf_pool *pool, const char *clauses);

#endif
