/* The process and its terminal. Each system has its own system_*.c. */
#ifndef KF_CLI_SYSTEM_H
#define KF_CLI_SYSTEM_H

#include "support/pool.h"

enum { HOST_NAME_SIZE = 256 };

/* Call it first. On Windows it turns the backslashes of the arguments and of the environment into slashes. */
void prepare_process(int argc, char **argv);

/* Undoes that in a child, for a program of the person's. */
void restore_process(void);

/* False unless standard output is a terminal that understands colours. */
bool read_terminal_width(unsigned short *columns);

/* Returns `name`, which is empty when it is not known. */
const char *read_host_name(char name[HOST_NAME_SIZE]);

#endif
