/* A lock as an environment. Its packages have no files, unless they were fetched. */
#ifndef KF_PACKAGES_LOCKED_H
#define KF_PACKAGES_LOCKED_H

#include "packages/linkage.h"
#include "packages/lock.h"

/* Call it after kf_inventory_add_python has added what was fetched. */
void kf_inventory_add_lock(kf_inventory *inventory, const kf_lock *lock);

/* No loader shows which of them serve others, so each is judged for itself. Empty without a lock. */
kf_packages kf_locked_gpu_packages(const kf_inventory *inventory);

/* What loads of the files that were fetched. This machine's libraries say nothing about a lock. */
kf_linkage_result kf_link_locked(const kf_linker *linker, kf_package *package);

#endif
