/* What the commands share. Each takes the arguments from its own name on, and returns the exit status. */
#ifndef KF_CLI_COMMAND_H
#define KF_CLI_COMMAND_H

#include "report/style.h"

#include <getopt.h>

enum { EXIT_RUNS = 0, EXIT_DOES_NOT_RUN = 1, EXIT_TROUBLE = 2 };

/* Prints "kernfit: MESSAGE" on standard error, made printable, and returns EXIT_TROUBLE. */
int complain(const char *format, ...) KF_PRINTF(1);

/* getopt_long with -h for --help and -q for --quiet. A wrong option is reported, and gives '?'. */
int next_option(int argc, char **argv, const struct option *options);

/* Keeps the value of an option that may be given once. False after a complaint. */
bool take_once(const char *option, const char **value);

/* Writes `out` to standard output and frees it. Returns `status`, or EXIT_TROUBLE if either failed. */
int finish(kf_text *out, int status);

/* Writes out and empties a report that has grown large. `finish` reports a failure. */
void flush_when_large(kf_text *out);

int print_help(const char *help);

/* Colour and line breaks, where standard output is a terminal. */
kf_style output_style(void);

#endif
