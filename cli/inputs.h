/* The options that say what to read, which check, inspect and extract share. */
#ifndef KF_CLI_INPUTS_H
#define KF_CLI_INPUTS_H

#include "options.h"
#include "scan/examine.h"

/* clang-format off */
#define INPUT_OPTIONS(inputs)                 \
    {"package", .each = &(inputs)->packages}, \
    {"python", .once = &(inputs)->python},    \
    {"include", .each = &(inputs)->include},  \
    {"exclude", .each = &(inputs)->exclude},  \
    {"deps", .flag = &(inputs)->deps},        \
    {"deep", .flag = &(inputs)->deep}
/* clang-format on */

#define INPUT_HELP                                                                                           \
    "  --package NAME     an installed Python package and its dependencies, as in torch; repeatable\n"       \
    "  --python PATH      the interpreter or environment that has it\n"                                      \
    "  --include PATTERN  read only the files that match, as in '*cuda124*'; repeatable\n"                   \
    "  --exclude PATTERN  leave out the files and folders that match; repeatable\n"                          \
    "  --deps             also read the libraries that each program would load\n"                            \
    "  --deep             also search for loose cubins, gzipped PTX and stubs\n"

/* Takes the operands as paths, and finds the packages' files. False after a complaint. */
bool take_paths(const command_call *call, kf_inputs *inputs);

/* Surveys with progress on a terminal, and complains of each file that could not be read. False after
 * any other complaint. */
bool run_survey(kf_inputs *inputs, const kf_questions *questions, kf_survey *survey);

/* The second half of that, for a command that runs a survey of its own. */
bool end_survey(kf_status status, const kf_error *error, const kf_survey *survey);

#endif
