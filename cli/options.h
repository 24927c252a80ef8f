/* Each command lists its options in a table, which says where their values go. */
#ifndef KF_CLI_OPTIONS_H
#define KF_CLI_OPTIONS_H

#include "command.h"
#include "survey/setups.h"

typedef kf_status option_parser(void *place, const char *value, kf_error *error);

/* A row gives the name, and one of the members that follow it. A table ends with {0}. */
typedef struct option_row {
    const char *name;
    bool *flag;           /* it takes no value */
    const char **once;    /* it takes a value, and may be given once */
    kf_words *each;       /* it may be repeated */
    kf_setups *gpus;      /* it names GPUs, and "all" sets `flag` */
    option_parser *parse; /* it hands each value and `place` to this */
    void *place;
} option_row;

/* Stores the options, and then the call's operands. Every command also takes --help and -h, and -q stands for
 * --quiet. False when the command has nothing more to do, after the help or a complaint; then return the
 * call's status. */
bool read_options(command_call *call, const char *help, const option_row *rows);

/* The place is an int. */
option_parser parse_toolkit;

/* "3.12" or "3.12.4". The place is an int, for the minor version. */
option_parser parse_python_version;

#endif
