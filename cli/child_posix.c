#include "child.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REAPING_MILLISECONDS = 1000 };

static _Noreturn void run_child(child_work *work, const void *context, int pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    FILE *out = fdopen(fcntl(pipe, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    /* What a driver prints must stay out of the report, and a stuck child must not hold the caller's pipes.
     */
    const int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    if (out)
        work(context, out);
    _exit(out && fflush(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* fork alone makes the copy: exec would load the command's libraries again, at every start of `check`. */
kf_status start_child(child_work *work, const void *context, child *started, kf_error *error) {
    *started = (child){0};
    KF_TRY(read_child_timeout(&started->timeout, error));
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot make a pipe to ask the driver: %s", strerror(errno));
    started->pipe = ends[0];
    started->id = fork();
    if (started->id == 0)
        run_child(work, context, ends[1]);
    const int cause = errno;
    close(ends[1]);
    if (started->id > 0)
        return KF_OK;
    close(ends[0]);
    return KF_FAIL(error, KF_ERROR_IO, "cannot start a process to ask the driver: %s", strerror(cause));
}

bool receive_from_child(child *running, void *bytes, size_t size) {
    const double deadline = seconds_now() + KF_MIN(running->timeout, LONGEST_TIMEOUT_SECONDS);
    for (size_t done = 0; done < size;) {
        const double left = deadline - seconds_now();
        const int ready =
            poll(&(struct pollfd){running->pipe, POLLIN, 0}, 1, left > 0 ? (int)(left * 1e3) : 0);
        running->late = ready == 0;
        const ssize_t got = ready > 0 ? read(running->pipe, (char *)bytes + done, size - done) : ready;
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

/* One that is stuck in the kernel cannot die, and is left. */
void end_child(child *running) {
    kill((pid_t)running->id, SIGKILL);
    const double deadline = seconds_now() + REAPING_MILLISECONDS / 1e3;
    while (waitpid((pid_t)running->id, &running->status, WNOHANG) == 0 && seconds_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    close(running->pipe);
}

void describe_lost_child(const child *ended, char *text, size_t size) {
    if (ended->late)
        snprintf(text, size, "The driver did not answer within %g s.", ended->timeout);
    else if (WIFSIGNALED(ended->status))
        snprintf(text, size, "The driver crashed the process that asked it: %s.",
                 strsignal(WTERMSIG(ended->status)));
    else
        snprintf(text, size, "The driver ended the process that asked it, with status %d.",
                 WEXITSTATUS(ended->status));
}
