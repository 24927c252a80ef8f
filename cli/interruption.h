/* Removes what is half written when something else ends the command: a signal, a lack of memory, or a library
 * that calls exit. */
#ifndef KF_CLI_INTERRUPTION_H
#define KF_CLI_INTERRUPTION_H

/* Each system has these two. Call the first while no other thread runs. */
void watch_for_interruption(void);
void stop_watching(void);

/* Runs a command. libarchive exits with 1 when it lacks memory, which would read as a verdict; this makes
 * it 2. */
int run_guarded(int (*command)(int argc, char **argv), int argc, char **argv);

#endif
