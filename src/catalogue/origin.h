/* Which build an index gives under a name. An address counts by its form and never by its host, since any
 * index may be mirrored. */
#ifndef KF_CATALOGUE_ORIGIN_H
#define KF_CATALOGUE_ORIGIN_H

#include "catalogue/catalogue.h"
#include "packages/lock.h"

/* "cu128" where the package comes from such an index of its framework; else empty. */
const char *kf_variant_of_origin(const kf_lock *lock, const kf_locked *package);

/* Whether the package's origin gives this build, and not another one of the same version. */
bool kf_origin_gives(const kf_lock *lock, const kf_locked *package, const kf_build *build);

#endif
