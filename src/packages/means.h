/* How a package uses the GPU when it ships no device code, or compiles more while it runs. */
#ifndef KF_PACKAGES_MEANS_H
#define KF_PACKAGES_MEANS_H

#include "packages/inventory.h"

/* Sets the package's `means` and `may_have_lost_gpu_code`. It reads files, so it is done only for the
 * packages that may get a line. The inventory must be connected. */
void kf_find_means(const kf_inventory *inventory, kf_package *package);

/* The first of its binaries, or of its parts', that is damaged; NULL when none is. */
const kf_asset *kf_first_damaged(const kf_package *package);

/* Whether conda has a build for CUDA under the same name, as far as its build or our table shows. */
bool kf_has_cuda_variant(const kf_package *package);

#endif
