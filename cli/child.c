#include "child.h"

#include "base/error.h"

#include <stdlib.h>
#include <time.h>

enum { DEFAULT_TIMEOUT_SECONDS = 30 }; /* eight GPUs without persistence mode take many seconds to wake */

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

kf_status read_child_timeout(double *seconds, kf_error *error) {
    const char *text = getenv(TIMEOUT_VARIABLE);
    *seconds = DEFAULT_TIMEOUT_SECONDS;
    if (!text || !*text)
        return KF_OK;
    char *end;
    *seconds = strtod(text, &end);
    if (!*end && *seconds > 0 && *seconds <= LONGEST_TIMEOUT_SECONDS)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_ARGUMENT,
                   TIMEOUT_VARIABLE " must be seconds, above 0 and up to %d, not '%s'",
                   LONGEST_TIMEOUT_SECONDS, text);
}
