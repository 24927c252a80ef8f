/* The commands. To add one, write its file, declare it here, and give it a row in commands.c. */
#ifndef KF_CLI_COMMANDS_H
#define KF_CLI_COMMANDS_H

#include "command.h"

/* Returns the exit status. */
typedef int command_function(command_call *call);

command_function run_doctor, run_explain, run_check, run_inspect, run_extract, run_devices, run_flags;
command_function run_run, run_pick, run_slim, run_repair;

/* Takes the arguments from the command's name on. */
int run_command(int argc, char **argv);

#endif
