#include "interruption.h"

#include "command.h"

#include <stdlib.h>
#include <unistd.h>

static const interruption *current;
static pid_t guarded_process;

void watch_for_interruption(interruption *watch) {
    current = watch;
    catch_endings(watch);
}

void stop_watching(interruption *watch) {
    (void)watch;
    current = NULL;
    release_endings();
}

static void catch_exit(void) {
    if (guarded_process != getpid())
        return;
    if (current)
        current->clean_up(current->context);
    _exit(EXIT_TROUBLE);
}

int run_guarded(int (*command)(int argc, char **argv), int argc, char **argv) {
    guarded_process = getpid();
    atexit(catch_exit);
    const int status = command(argc, argv);
    guarded_process = 0;
    return status;
}
