#include "run_process.h"

#include "support/temporary_file.h"
#include "tree/roots.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool do_apart(void (*work)(void *context), void *context) {
    /* A launcher ends the other ranks as soon as one has failed, and the report is wanted most just then. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) {
        work(context);
        _exit(0);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void end_by_signal(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(number);
}

static bool is_rank(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_STEP_ID",
                                        "LOCAL_RANK"};
    const kf_system own = kf_own_system();
    bool is_set = false;
    for (size_t i = 0; i < KF_COUNT(names); i++)
        is_set |= kf_variable(&own, names[i]) != NULL;
    return is_set;
}

/* Each holds a shared lock while it runs, so one that gets the lock alone knows that it is the only one. */
rank_group join_ranks(kf_pool *pool, bool shares_output) {
    if (!shares_output || !is_rank())
        return (rank_group){0};
    const char *path =
        kf_compose(pool, "%s/kernfit-ranks-%u-%d", kf_temporary_folder(), geteuid(), getppid());
    const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat about;
    if (file < 0)
        return (rank_group){0};
    if (fstat(file, &about) != 0 || about.st_uid != geteuid() || about.st_nlink != 1 ||
        !S_ISREG(about.st_mode) || (flock(file, LOCK_EX | LOCK_NB) == 0 && ftruncate(file, 0) != 0) ||
        flock(file, LOCK_SH) != 0) {
        close(file);
        return (rank_group){0};
    }
    return (rank_group){path, file};
}

/* Each appends a hash of its message with its own number, and the earliest entry wins. */
bool is_first_to_say(const rank_group *group, const char *message) {
    uint64_t own[2] = {0, (uint64_t)getpid()};
    for (const char *at = message; *at; at++)
        own[0] = own[0] * 1000003 + (unsigned char)*at;
    if (!group->path || write(group->file, own, sizeof own) != sizeof own)
        return true;
    uint64_t entry[2];
    for (off_t at = 0; pread(group->file, entry, sizeof entry, at) == sizeof entry; at += (off_t)sizeof entry)
        if (entry[0] == own[0])
            return entry[1] == own[1];
    return true;
}

void leave_ranks(const rank_group *group) {
    if (!group->path)
        return;
    flock(group->file, LOCK_UN);
    if (flock(group->file, LOCK_EX | LOCK_NB) == 0)
        unlink(group->path);
    close(group->file);
}
