/* What the commands share: their call, complaints and standard output. */
#ifndef KF_CLI_COMMAND_H
#define KF_CLI_COMMAND_H

#include "report/style.h"
#include "support/pool.h"

enum { EXIT_RUNS = 0, EXIT_DOES_NOT_RUN = 1, EXIT_TROUBLE = 2 };

typedef struct command_call {
    kf_pool *pool; /* lasts until the command has returned */
    const char *name;
    int argc; /* from the name on */
    char **argv;
    kf_words operands; /* read_options sets these two */
    int status;
} command_call;

/* Prints "kernfit: MESSAGE" on standard error, made printable, and returns EXIT_TROUBLE. */
int complain(const char *format, ...) KF_PRINTF(1);

/* Adds the files that an operand stands for, since the shells of Windows leave * and ? to the program. */
void add_operand(kf_pool *pool, kf_words *paths, const char *operand);

/* Writes `out` to standard output and frees it. Returns `status`, or EXIT_TROUBLE if it cannot be written. */
int finish(kf_text *out, int status);

/* Writes out and empties a report that has grown large. False after a failure, which `finish` reports. */
bool flush_when_large(kf_text *out);

int print_help(const char *help);

/* Colour and line breaks, where standard output is a terminal. */
kf_style output_style(void);

#endif
