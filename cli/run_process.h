/* What `run` needs of its own process. Windows has stand-ins, since it never gets that far. */
#ifndef KF_CLI_RUN_PROCESS_H
#define KF_CLI_RUN_PROCESS_H

#include "support/pool.h"

/* Does the work in a child, so that nothing in it can change the exit status. False if it did not finish. */
bool do_apart(void (*work)(void *context), void *context);

/* Leaves no core, which could take the place of the program's. */
void end_by_signal(int number);

/* The runs that one launcher started on this machine, as with `mpirun kernfit run`. They share a file, which
 * the last one removes. */
typedef struct rank_group {
    const char *path; /* NULL for a run on its own */
    int file;
} rank_group;

rank_group join_ranks(kf_pool *pool, bool shares_output);
bool is_first_to_say(const rank_group *group, const char *message);
void leave_ranks(const rank_group *group);

#endif
