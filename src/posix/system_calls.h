/* What code that calls Windows itself shares with the POSIX calls. */
#ifndef KF_POSIX_SYSTEM_CALLS_H
#define KF_POSIX_SYSTEM_CALLS_H

#ifdef _WIN32

#include "base/windows.h"

/* Sets errno from the last error of Windows, and gives -1. */
int kf_posix_fail(void);

/* Turns backslashes into slashes, in place. Returns `text`. */
char *kf_posix_slashes(char *text);

static inline HANDLE kf_posix_handle(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor);
}

#endif

#endif
