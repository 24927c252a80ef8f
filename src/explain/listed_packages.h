/* The packages that a text names with their versions, as pip, conda and collect_env list them or as people
 * type them, and those that its paths lead into. */
#ifndef KF_EXPLAIN_LISTED_PACKAGES_H
#define KF_EXPLAIN_LISTED_PACKAGES_H

#include "explain/facts.h"

/* Also adds the fact last_package: the GPU package that the traceback was last in, other than a framework. */
void kf_read_listed_packages(const kf_searched *text, kf_inventory *inventory, kf_facts *facts);

/* The top module of a path below site-packages; NULL for another path. */
const char *kf_module_of_path(kf_pool *pool, const char *path);

/* The distribution that has a module. NULL for one that is not known, whose name no command may guess. */
const char *kf_distribution_of_module(const char *module);

#endif
