/* Which files of a package must load before it can use the GPU, and which CUDA they were built for. */
#ifndef KF_PACKAGES_ENTRIES_H
#define KF_PACKAGES_ENTRIES_H

#include "packages/relations.h"

/* The file with GPU code of this vendor that the package's import reaches, or else the one that reaches the
 * most of it; and its builds for other versions of something. This sets `is_on_demand` on the others. */
kf_assets kf_likely_entries(const kf_inventory *inventory, kf_package *package, kf_vendor vendor);

/* The files that a framework's table names, where the package has them. */
kf_assets kf_known_entries(const kf_inventory *inventory, const kf_package *package);

/* Whether two paths differ only in their numbers, as those of builds for several versions do. */
bool kf_are_alternatives(const char *left, const char *right);

/* The major version of CUDA that a package was built with; 0 when it does not show. */
int kf_cuda_major_of(const kf_inventory *inventory, const kf_package *package);

/* The same for the libraries that a framework opens by name, which its requirements show. */
int kf_cuda_major_opened_by(const kf_package *package);

/* What torch/version.py says of "cuda" or "hip", such as "12.8"; NULL when it has no such version. */
const char *kf_version_stated_by_torch(const kf_inventory *inventory, const kf_package *torch,
                                       const char *name);

#endif
