#include "support/process.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(const char *const *arguments, bool with_errors, int input, int output, pid_t *child) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    int failure = posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    if (!failure && with_errors)
        failure = posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);
    if (!failure)
        failure = input < 0
                      ? posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
                      : posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    /* A command that watches for an interruption blocks those signals, and the program must still get them.
     */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    if (!failure)
        failure = posix_spawnp(child, arguments[0], &streams, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    return failure;
}

static kf_status start_piped(const char *const *arguments, bool with_errors, int input,
                             kf_running_program *program, kf_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return KF_FAIL(error, KF_ERROR_IO, "cannot run %s: %s", arguments[0], strerror(errno));
    pid_t child = 0;
    const int failure = start(arguments, with_errors, input, ends[1], &child);
    close(ends[1]);
    *program = (kf_running_program){child, ends[0]};
    if (!failure)
        return KF_OK;
    close(ends[0]);
    return KF_FAIL(error, KF_ERROR_IO, "cannot run %s: %s", arguments[0], strerror(failure));
}

kf_status kf_program_start(const char *const *arguments, int input, kf_running_program *program,
                           kf_error *error) {
    return start_piped(arguments, false, input, program, error);
}

int kf_program_finish(kf_running_program *program) {
    int status = 0;
    close(program->output);
    waitpid((pid_t)program->process, &status, 0);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

kf_status kf_run_program(const char *const *arguments, bool with_errors, kf_text *output, int *exit_status,
                         kf_error *error) {
    kf_running_program program;
    KF_TRY(start_piped(arguments, with_errors, -1, &program, error));
    char piece[PIPE_BUF];
    for (ssize_t got; output->size < KF_MIB && (got = read(program.output, piece, sizeof piece)) > 0;)
        kf_text_add_bytes(output, piece, (size_t)got);
    const int status = kf_program_finish(&program);
    if (exit_status)
        *exit_status = status;
    return KF_OK;
}

char *kf_own_program(char path[PATH_MAX]) {
    return realpath("/proc/self/exe", path);
}
