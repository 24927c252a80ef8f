/* Running other programs. Each system has its own process_*.c. */
#ifndef KF_SUPPORT_PROCESS_H
#define KF_SUPPORT_PROCESS_H

#include "base/text.h"

#include <limits.h>

/* Runs `arguments`, which end with NULL, with no input and no shell, and waits. A program without a folder is
 * searched on PATH. Its first MiB of output goes to `output`; so do its errors if `with_errors`, which
 * otherwise go where this process's go. `exit_status` may be NULL, and is negative after a signal. */
kf_status kf_run_program(const char *const *arguments, bool with_errors, kf_text *output, int *exit_status,
                         kf_error *error);

typedef struct kf_running_program {
    intptr_t process;
    int output; /* a descriptor to read */
} kf_running_program;

/* Starts it likewise, for output of any size. `input` is a descriptor, or -1 for none. */
kf_status kf_program_start(const char *const *arguments, int input, kf_running_program *program,
                           kf_error *error);

/* Closes its output, waits, and gives its exit status. */
int kf_program_finish(kf_running_program *program);

/* The file of this command, without links; NULL when that is not known. */
char *kf_own_program(char path[PATH_MAX]);

#ifdef _WIN32
/* Starts a program whose three standard streams are these handles, of which NULL stands for NUL. It gives the
 * handle of the process, or NULL with errno set. The process ends when this one does. */
void *kf_start_program(const char *const *arguments, void *const streams[3]);
#endif

#endif
