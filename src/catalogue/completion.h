/* What the catalogue adds to a lock. */
#ifndef KF_CATALOGUE_COMPLETION_H
#define KF_CATALOGUE_COMPLETION_H

#include "catalogue/catalogue.h"
#include "packages/lock.h"

/* Finds each package's build by its version and its index, and marks those that may use a GPU. For a list of
 * requirements, it also chooses the releases that are not pinned, and adds the GPU packages that they bring.
 */
void kf_complete_lock(kf_lock *lock);

/* NULL when the catalogue lacks the very build. It may be one that was not read. */
const kf_build *kf_build_of_locked(const kf_locked *package, kf_platform platform);

static inline kf_platform kf_platform_of_lock(const kf_lock *lock) {
    return kf_platform_of(lock->target.processor, lock->target.is_windows);
}

/* Whether nothing shows that the package is without GPU code, and the catalogue cannot judge it. */
bool kf_is_unexamined(const kf_lock *lock, const kf_locked *package);

#endif
