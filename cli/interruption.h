/* Cleans up when something else ends the command: a signal, or a library that calls exit. The clean-up may
 * take locks. */
#ifndef KF_CLI_INTERRUPTION_H
#define KF_CLI_INTERRUPTION_H

#include <stdbool.h>

typedef struct interruption {
    void (*clean_up)(void *context);
    void *context;
} interruption;

/* Call it before any other thread starts. */
void watch_for_interruption(interruption *watch);
void stop_watching(interruption *watch);

/* Runs a command. libarchive exits with 1 when it lacks memory, which would read as a verdict; this makes
 * it 2. */
int run_guarded(int (*command)(int argc, char **argv), int argc, char **argv);

/* What each system's interruption_*.c provides for the two calls above. */
void catch_endings(interruption *watch);
void release_endings(void);

#endif
