/* What one Python distribution asks of another: `cuda-toolkit[cublas,curand]==13.0; os_name == "posix"`. */
#ifndef KF_PACKAGES_REQUIREMENT_H
#define KF_PACKAGES_REQUIREMENT_H

#include "survey/survey.h"

enum { KF_PYTHON_NAME_SIZE = 128 };

/* Reads the name of a distribution or an extra, after any spaces, in the form in which names are compared:
 * lower case, with _ for each run of - _ and . Returns what follows it. `name` may be empty. */
const char *kf_python_name_read(const char *text, char name[KF_PYTHON_NAME_SIZE]);

/* Whether the condition after a requirement's semicolon holds. `variables` are "name=value". A condition that
 * cannot be decided holds, so that no installed dependency is left out. */
bool kf_marker_holds(const char *marker, const kf_words *variables, const char *extra);

#endif
