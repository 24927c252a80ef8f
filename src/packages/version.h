/* Versions of Python packages, by the rules of PEP 440. */
#ifndef KF_PACKAGES_VERSION_H
#define KF_PACKAGES_VERSION_H

#include <stdbool.h>

/* Orders two versions, as strcmp does. A local part, as in 2.6.0+cu124, does not count. */
int kf_version_compare(const char *left, const char *right);

/* Part `index` of the release: 6 is part 1 of 2.6.0. */
long kf_version_part(const char *text, int index);

/* Whether a version meets every clause of a list such as ">=1.2, !=1.3.*". What cannot be read is met. */
bool kf_version_meets(const char *text, const char *clauses);

#endif
