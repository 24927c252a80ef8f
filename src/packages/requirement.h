/* What one Python distribution asks of another: `cuda-toolkit[cublas,curand]==13.0; os_name == "posix"`. */
#ifndef KF_PACKAGES_REQUIREMENT_H
#define KF_PACKAGES_REQUIREMENT_H

#include "packages/version.h"
#include "support/names.h"

enum { KF_PYTHON_NAME_SIZE = 128 };

/* Reads the name of a distribution or an extra, after any spaces, in the form in which names are compared:
 * lower case, with _ for each run of - _ and . Returns what follows it. `name` may be empty. */
const char *kf_python_name_read(const char *text, char name[KF_PYTHON_NAME_SIZE]);

/* The condition after a requirement's semicolon. `variables` are "name=value". It is undecided when it cannot
 * be read, or depends on a variable that is not given: `false and unknown` is false. */
kf_truth kf_marker_truth(const char *text, const kf_words *variables, const char *extra);

/* A condition that is undecided holds, so that no installed dependency is left out. */
bool kf_marker_holds(const char *text, const kf_words *variables, const char *extra);

#endif
