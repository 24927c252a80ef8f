#include "interruption.h"

#include "command.h"
#include "tree/leftovers.h"

#include <stdlib.h>
#include <unistd.h>

static pid_t guarded_process;

static void catch_exit(void) {
    if (guarded_process != getpid())
        return;
    kf_remove_leftovers();
    _exit(EXIT_TROUBLE);
}

int run_guarded(int (*command)(int argc, char **argv), int argc, char **argv) {
    guarded_process = getpid();
    atexit(catch_exit);
    const int status = command(argc, argv);
    guarded_process = 0;
    return status;
}
