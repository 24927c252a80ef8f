/* Versions of Python packages, by the rules of PEP 440. One that breaks them counts as its longest start that
 * does not. */
#ifndef KF_PACKAGES_VERSION_H
#define KF_PACKAGES_VERSION_H

#include <stdbool.h>

/* In this order, "and" is the lesser of two answers and "or" the greater. */
typedef enum kf_truth { KF_FALSE, KF_UNDECIDED, KF_TRUE } kf_truth;

bool kf_is_version(const char *text);

/* Orders two versions, as strcmp does. A local part, as in 2.6.0+cu124, does not count. */
int kf_version_compare(const char *left, const char *right);

/* Part `index` of the release: 6 is part 1 of 2.6.0. */
long kf_version_part(const char *text, int index);

/* Whether a version meets one clause such as ">=1.2"; undecided when either cannot be read. */
kf_truth kf_version_meets_clause(const char *text, const char *clause);

/* Whether a version meets every clause of a list such as ">=1.2, !=1.3.*". What cannot be read is met, and a
 * pre-release is not refused for being one. */
bool kf_version_meets(const char *text, const char *clauses);

#endif
