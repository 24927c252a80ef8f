#include "watch/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct supervisor {
    const kf_watch_request *request;
    sigset_t awaited, mask_before;
    struct sigaction for_children_before;
    pid_t self, programs[KF_MOST_AT_ONCE], witness;
    int to_witness;
    int ending; /* the signal that ends all trials, once it has come */
} supervisor;

/* Those of job control are left out, since they must stop this process too. */
static void await_signals(supervisor *in) {
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    static const int of_trial[] = {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    (in->request->seconds ? sigemptyset : sigfillset)(&in->awaited);
    for (size_t i = 0; i < KF_COUNT(own); i++)
        sigdelset(&in->awaited, own[i]);
    for (size_t i = 0; i < KF_COUNT(of_trial); i++)
        sigaddset(&in->awaited, of_trial[i]);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &in->for_children_before);
    sigprocmask(SIG_BLOCK, &in->awaited, &in->mask_before);
}

static void restore_signals(const supervisor *in) {
    sigaction(SIGCHLD, &in->for_children_before, NULL);
    sigprocmask(SIG_SETMASK, &in->mask_before, NULL);
}

/* SIGKILL cannot be passed on in any other way. */
static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
}

/* The other end of a pipe must see it close when the program closes it. */
static void give_up_streams(void) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDOUT_FILENO)
        close(nothing);
}

/* A terminal or a scheduler signals a whole group, and the program must not get that signal twice. Nothing in
 * a signal says who else got it, so an idle process of the group is asked. */
static void start_witness(supervisor *in) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    in->witness = fork();
    if (in->witness == 0) {
        die_with(in->self);
        prctl(PR_SET_NAME, "signal-witness");
        for (unsigned char number; read(ends[1], &number, 1) == 1;) {
            sigset_t one;
            sigemptyset(&one);
            sigaddset(&one, number);
            const bool got_it = sigtimedwait(&one, NULL, &(struct timespec){.tv_nsec = 20000000}) > 0;
            send(ends[1], &got_it, 1, MSG_NOSIGNAL);
        }
        _exit(0);
    }
    close(ends[1]);
    in->to_witness = ends[0];
}

static void pass_on(const supervisor *in, const siginfo_t *signal) {
    const unsigned char number = (unsigned char)signal->si_signo;
    const pid_t program = in->programs[0];
    bool reached_group = false;
    if (send(in->to_witness, &number, 1, MSG_NOSIGNAL) != 1 || read(in->to_witness, &reached_group, 1) != 1)
        reached_group = false;
    if (signal->si_pid != program && (!reached_group || getpgid(program) != getpgrp()))
        kill(program, number);
}

static bool asks_to_stop(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* It stays a zombie, so that its number cannot pass to another process. */
static bool has_ended(pid_t program) {
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)program, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}

static void wait_for_end(supervisor *in, pid_t program, kf_watched *watched) {
    while (!in->ending && !has_ended(program)) {
        siginfo_t signal;
        const int number = sigwaitinfo(&in->awaited, &signal);
        if (number < 0 || number == SIGCHLD)
            continue;
        watched->was_stopped |= asks_to_stop(number);
        if (in->request->seconds)
            in->ending = number;
        else
            pass_on(in, &signal);
    }
    watched->is_late = !has_ended(program);
    if (in->request->seconds)
        kill(-program, SIGKILL);
    int status = 0;
    while (waitpid(program, &status, 0) < 0 && errno == EINTR)
        continue;
    watched->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    watched->exit_status = watched->signal ? 128 + watched->signal : WEXITSTATUS(status);
    watched->was_stopped |= watched->is_late || asks_to_stop(watched->signal) || watched->signal == SIGPIPE;
}

static void attend(supervisor *in, kf_watched *watched) {
    if (in->request->seconds) {
        alarm(in->request->seconds);
    } else {
        give_up_streams();
        start_witness(in);
    }
    for (size_t i = 0; i < in->request->count; i++)
        if (in->programs[i] > 0)
            wait_for_end(in, in->programs[i], &watched[i]);
    alarm(0);
    if (in->witness > 0 && kill(in->witness, SIGKILL) == 0)
        waitpid(in->witness, NULL, 0);
    if (in->to_witness >= 0)
        close(in->to_witness);
    /* What is still pending was meant for the program. */
    while (sigtimedwait(&in->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    if (asks_to_stop(in->ending))
        raise(in->ending);
}

/* Gives an errno value if the command did not start. */
static int start(supervisor *in, size_t index, kf_preparer *prepare, const void *context) {
    const char *const *arguments = in->request->commands[index];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    in->programs[index] = fork();
    int problem = in->programs[index] < 0 ? errno : 0;
    if (in->programs[index] == 0) {
        die_with(in->self);
        prepare(context, index);
        restore_signals(in);
        execvp(arguments[0], (char *const *)arguments);
        _exit(write(ends[1], &errno, sizeof errno) < 0 ? 125 : 127);
    }
    close(ends[1]);
    if (read(ends[0], &problem, sizeof problem) < 0)
        problem = 0;
    close(ends[0]);
    return problem;
}

void kf_supervise(const kf_watch_request *request, kf_preparer *prepare, const void *context,
                  kf_watched *watched) {
    supervisor in = {request, .self = getpid(), .to_witness = -1};
    await_signals(&in);
    for (size_t i = 0; i < request->count; i++)
        watched[i] = (kf_watched){.start_problem = start(&in, i, prepare, context)};
    attend(&in, watched);
    restore_signals(&in);
}
