#ifndef KF_SUPPORT_DEMANGLE_H
#define KF_SUPPORT_DEMANGLE_H

#include <kernfit/status.h>

/* A readable name that the caller frees. NULL when `name` is not mangled, when either form is too long, and
 * after a failure. */
char *kf_demangle(const char *name);

/* Gives and forgets this thread's failure in kf_demangle. Patterns that were matched since then saw too
 * little. */
kf_status kf_demangle_status(kf_error *error);

#endif
