#include "child_requests.h"

#ifdef _WIN32

#include "base/array.h"
#include "posix/system_calls.h"
#include "support/process.h"
#include "support/temporary_file.h"

enum { REAPING_MILLISECONDS = 1000, PIPE_SIZE = 1 << 20 };

static kf_status start_with_input(int input, child *started, kf_error *error) {
    char program[PATH_MAX];
    int ends[2];
    if (!kf_own_program(program) || _pipe(ends, PIPE_SIZE, O_BINARY | O_NOINHERIT) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot make a pipe to ask the driver: %s", strerror(errno));
    started->pipe = ends[0];
    started->id =
        (intptr_t)kf_start_program((const char *[]){program, CHILD_ARGUMENT, NULL},
                                   (HANDLE[]){kf_posix_handle(input), kf_posix_handle(ends[1]), NULL});
    const int cause = errno;
    close(ends[1]);
    if (started->id)
        return KF_OK;
    close(ends[0]);
    return KF_FAIL(error, KF_ERROR_IO, "cannot start a process to ask the driver: %s", strerror(cause));
}

kf_status start_child(child_work *work, const void *context, child *started, kf_error *error) {
    *started = (child){0};
    KF_TRY(read_child_timeout(&started->timeout, error));
    const int input = kf_temporary_file_open();
    if (input < 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot make a temporary file to ask the driver: %s",
                       strerror(errno));
    kf_status status = write_child_request(work, context, input, error);
    if (status == KF_OK)
        status = start_with_input(input, started, error);
    close(input);
    return status;
}

/* Reading such a pipe cannot time out, so it is read only when it holds something. */
bool receive_from_child(child *running, void *bytes, size_t size) {
    const double deadline = seconds_now() + KF_MIN(running->timeout, LONGEST_TIMEOUT_SECONDS);
    for (size_t done = 0; done < size;) {
        DWORD held;
        if (!PeekNamedPipe(kf_posix_handle(running->pipe), NULL, 0, NULL, &held, NULL))
            return false;
        running->late = !held && seconds_now() >= deadline;
        const ssize_t got = held ? read(running->pipe, (char *)bytes + done, KF_MIN(size - done, held)) : 0;
        if (running->late || got < 0)
            return false;
        done += (size_t)got;
        if (!held)
            WaitForSingleObject((HANDLE)running->id, 1);
    }
    return true;
}

/* A child closes its pipe before its status is known, and ending it then would overwrite that status. */
void end_child(child *running) {
    HANDLE process = (HANDLE)running->id;
    if (PeekNamedPipe(kf_posix_handle(running->pipe), NULL, 0, NULL, NULL, NULL))
        TerminateProcess(process, EXIT_FAILURE);
    DWORD status = 0;
    WaitForSingleObject(process, REAPING_MILLISECONDS);
    GetExitCodeProcess(process, &status);
    running->status = (int)status;
    CloseHandle(process);
    close(running->pipe);
}

void describe_lost_child(const child *ended, char *text, size_t size) {
    if (ended->late)
        snprintf(text, size, "The driver did not answer within %g s.", ended->timeout);
    else if (ended->status < 0)
        snprintf(text, size, "The driver crashed the process that asked it: exception 0x%X.",
                 (unsigned)ended->status);
    else
        snprintf(text, size, "The driver ended the process that asked it, with status %d.", ended->status);
}

#endif
