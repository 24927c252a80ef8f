/* Conventions of the whole library.
 *
 * Errors. A function that can fail returns kf_status and takes a last argument `kf_error *error`, which
 * may be NULL. On failure it fills `error`, hands out nothing and leaks nothing. The library never
 * prints, exits, aborts or forks.
 *
 * Threads. Every function may be called from any thread. An object may be shared between threads
 * through functions that take it as const.
 *
 * Growth. Enum numbers never move, and new ones may appear. Structs come in three kinds:
 *   - values (kf_error, kf_target, kf_gpu, kf_driver) never change size;
 *   - results are allocated by the library, reached one at a time through a pointer, and grow at the end;
 *   - options start with `struct_size`, which the caller sets to sizeof the struct. Zero is the default
 *     of every other field, and a NULL pointer means all defaults. With a `struct_size` of 0, the fields
 *     of the first release are read, and later ones are not. A new field never lies in the padding at
 *     the end of an earlier struct.
 *
 * Numbers. A CUDA version is 1000 * major + 10 * minor (12040 is 12.4), as in cuDriverGetVersion. A
 * compute capability is 10 * major + minor (86 is 8.6), and so is a PTX version. Zero means not known.
 */
#ifndef KERNFIT_STATUS_H
#define KERNFIT_STATUS_H

#include <kernfit/version.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef KF_API
#if defined(__GNUC__) && !defined(_WIN32)
#define KF_API __attribute__((visibility("default")))
#else
#define KF_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kf_status {
    KF_OK = 0,
    KF_ERROR_ARGUMENT = 1,    /* a wrong call, or text that cannot be parsed */
    KF_ERROR_MEMORY = 2,      /* an allocation failed */
    KF_ERROR_IO = 3,          /* a file is missing or cannot be read or written */
    KF_ERROR_DAMAGED = 4,     /* the input is cut short or contradicts itself */
    KF_ERROR_LIMIT = 5,       /* the input is past a documented limit */
    KF_ERROR_UNSUPPORTED = 6, /* the input is valid, but this build cannot read it */
    KF_ERROR_DRIVER = 7,      /* the GPU driver is missing or refused a call */
    KF_ERROR_NO_IMAGE = 8,    /* nothing on offer fits the GPU */
} kf_status;

typedef struct kf_error {
    kf_status status;
    char message[1020]; /* the cause in plain words, with no newline at the end */
} kf_error;

/* This library's version, such as "0.3.0". */
KF_API const char *kf_version(void);

#ifdef __cplusplus
}
#endif

#endif
