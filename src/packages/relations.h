/* How the packages of an inventory depend on one another, and which of them a person chose to install. */
#ifndef KF_PACKAGES_RELATIONS_H
#define KF_PACKAGES_RELATIONS_H

#include "packages/inventory.h"

/* Finds the GPU builds that another copy hides from `import`. Call it before the function below. */
void kf_inventory_resolve_imports(kf_inventory *inventory, const kf_python *python);

/* Connects requirements and plug-ins to their packages. Call it once, after the last addition. */
void kf_inventory_connect(kf_inventory *inventory);

/* `package` first, then its parts and all that they require, as far as that matters. */
kf_packages kf_packages_used_by(const kf_inventory *inventory, kf_package *package);

bool kf_packages_include(const kf_packages *packages, const kf_package *package);

/* Whether a list such as "[cublas,cufft]" names this extra. */
bool kf_asks_for_extra(const char *extras, const char *extra);

/* The files of a package and of its parts. */
kf_assets kf_assets_of(const kf_inventory *inventory, const kf_package *package);

/* The frameworks, and on each path down from a package that nothing requires, the first one with GPU files.
 * A vendor's libraries count only when there is nothing else, since uninstalling a framework leaves them
 * behind. With `roots`, the paths start from those packages. Each comes after the ones that it uses. */
kf_packages kf_packages_chosen(const kf_inventory *inventory, const kf_packages *roots);

/* The packages that a name stands for: a distribution's, a framework's, or the one that imports it. */
kf_packages kf_packages_called(const kf_inventory *inventory, const char *spelling);

#endif
