#ifndef KF_BASE_ERROR_H
#define KF_BASE_ERROR_H

#include <kernfit/status.h>

#if defined(_WIN32) && !defined(__clang__)
#define KF_PRINTF(format_index) __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#else
#define KF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#endif

/* Called wherever memory runs out. It is NULL in the library, which then returns KF_ERROR_MEMORY. The command
 * sets a function that does not return. */
extern void (*kf_when_memory_runs_out)(void);

void kf_error_set(kf_error *error, kf_status status, const char *format, ...) KF_PRINTF(3);

/* Puts "PREFIX: " before the message. */
void kf_error_prefix(kf_error *error, const char *format, ...) KF_PRINTF(2);

/* Fills `error` and gives `status`. A macro, so that static analysis sees the value. */
#define KF_FAIL(error, status, ...) (kf_error_set(error, status, __VA_ARGS__), (kf_status)(status))
#define KF_FAIL_MEMORY(error) KF_FAIL(error, KF_ERROR_MEMORY, "out of memory")

#define KF_TRY(call)                                                                                         \
    do {                                                                                                     \
        const kf_status tried = (call);                                                                      \
        if (tried != KF_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

#endif
