#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void (*kf_when_memory_runs_out)(void);

void kf_error_set(kf_error *error, kf_status status, const char *format, ...) {
    if (status == KF_ERROR_MEMORY && kf_when_memory_runs_out)
        kf_when_memory_runs_out();
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void kf_error_prefix(kf_error *error, const char *format, ...) {
    if (!error)
        return;
    const kf_error cause = *error;
    char prefix[sizeof cause.message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    kf_error_set(error, cause.status, "%s: %s", prefix, cause.message);
}
