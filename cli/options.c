#include "options.h"

#include "base/words.h"
#include "target/versions.h"

#include <getopt.h>
#include <string.h>

/* getopt_long gives this plus a row's index. It is above every letter. */
enum { FIRST_ROW = 256 };

kf_status parse_toolkit(void *place, const char *value, kf_error *error) {
    return kf_toolkit_parse(value, place, error);
}

static const struct option *for_getopt(kf_pool *pool, const option_row *rows) {
    KF_ARRAY(struct option) known = {0};
    for (const option_row *row = rows; row->name; row++)
        KF_APPEND(pool, known,
                  (struct option){row->name, row->flag && !row->gpus ? no_argument : required_argument, NULL,
                                  FIRST_ROW + (int)(row - rows)});
    KF_APPEND(pool, known, (struct option){"help", no_argument, NULL, 'h'});
    KF_APPEND(pool, known, (struct option){0});
    return known.items;
}

static const option_row *row_named(const option_row *rows, const char *name) {
    while (rows->name && strcmp(rows->name, name) != 0)
        rows++;
    return rows->name ? rows : NULL;
}

static bool store(kf_pool *pool, const option_row *row, const char *value) {
    kf_error error;
    kf_status status = KF_OK;
    if (row->once && *row->once)
        return !complain("--%s takes one value, but was given '%s' and '%s'", row->name, *row->once, value);
    if (row->once)
        *row->once = value;
    else if (row->each)
        KF_APPEND(pool, *row->each, value);
    else if (row->gpus)
        status = kf_setups_add_named(pool, row->gpus, value, row->flag, &error);
    else if (row->parse)
        status = row->parse(row->place, value, &error);
    else
        *row->flag = true;
    return status == KF_OK || !complain("%s", error.message);
}

static void complain_of_option(const command_call *call, bool lacks_value) {
    const char *word = call->argv[optind - 1];
    if (lacks_value)
        complain("%s needs a value", word);
    else if (optopt && strncmp(word, "--", 2) != 0)
        complain("%s does not take -%c; see kernfit %s --help", call->name, optopt, call->name);
    else
        complain("%s does not take %s; see kernfit %s --help", call->name, word, call->name);
}

bool read_options(command_call *call, const char *help, const option_row *rows) {
    const struct option *known = for_getopt(call->pool, rows);
    const option_row *quiet = row_named(rows, "quiet");
    call->status = EXIT_TROUBLE;
    for (int option;
         (option = getopt_long(call->argc, call->argv, quiet ? ":hq" : ":h", known, NULL)) != -1;) {
        if (option == 'h') {
            call->status = print_help(help);
            return false;
        }
        const option_row *row = option >= FIRST_ROW ? &rows[option - FIRST_ROW]
                                : option == 'q'     ? quiet
                                                    : NULL;
        if (!row)
            complain_of_option(call, option == ':');
        if (!row || !store(call->pool, row, optarg))
            return false;
    }
    for (int i = optind; i < call->argc; i++)
        KF_APPEND(call->pool, call->operands, call->argv[i]);
    return true;
}

kf_status parse_python_version(void *place, const char *value, kf_error *error) {
    kf_dotted version;
    if (!kf_dotted_parse(value, &version) || version.parts[0] != 3 || version.parts[1] < 1 ||
        version.parts[1] > 99)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a version of Python, such as 3.12", value);
    *(int *)place = version.parts[1];
    return KF_OK;
}
