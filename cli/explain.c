#include "commands.h"
#include "explain/excerpt.h"
#include "options.h"
#include "report/diagnosis.h"
#include "report/json.h"
#include "tree/tree.h"

#include <string.h>
#include <unistd.h>

#define WHAT_TO_PASTE                                                                                        \
    "Paste the error with the lines before it, and if you can the output of nvidia-smi and pip list, or of " \
    "python -m torch.utils.collect_env"

static const char help[] =
    "Usage: kernfit explain [TEXT]... [OPTION]...\n"
    "Gives the cause and the cure of a GPU program's failure. TEXT is an error's number, name or message, a\n"
    "whole report or log as it was pasted, or a file that holds one; by default standard input. The more it\n"
    "shows of the GPU, the driver and the packages, the more exact the answer.\n\n"
    "  --gpu GPU          in place of the one in the text: 8.6, h100 or 'GTX 1080'\n"
    "  --driver VERSION   likewise: 535.104.05, 535, or its CUDA version, 12.2\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 with an answer, and 2 without one.\n";

typedef struct options {
    kf_setups gpus;
    const char *driver;
    bool all_gpus, json;
} options;

static bool read_request(command_call *call, options *given) {
    const option_row rows[] = {
        {"gpu", .gpus = &given->gpus, .flag = &given->all_gpus},
        {"driver", .once = &given->driver},
        {"json", .flag = &given->json},
        {0},
    };
    return read_options(call, help, rows) &&
           (!given->all_gpus || !complain("explain needs particular GPUs, not all"));
}

static kf_status read_text(size_t count, const char **words, kf_text *text, kf_error *error) {
    const bool is_file = count == 1 && (strcmp(*words, "-") == 0 ||
                                        (strpbrk(*words, "./") && kf_tree_has(&kf_this_machine, *words)));
    if (!count && isatty(STDIN_FILENO))
        complain(WHAT_TO_PASTE ", and end with Ctrl-D.");
    if (is_file || !count)
        KF_TRY(kf_read_excerpt(count ? *words : "-", text, error));
    for (size_t i = 0; !is_file && i < count; i++)
        kf_text_add(text, "%s%s", i ? " " : "", words[i]);
    return KF_OK;
}

static int explain(const options *given, const char *text, kf_pool *pool) {
    kf_error error;
    kf_driver driver;
    kf_explanation explanation;
    if (given->driver && kf_driver_parse(given->driver, &driver, &error) != KF_OK)
        return complain("%s", error.message);
    const bool is_recognised =
        kf_explain(pool, text, &given->gpus, given->driver ? &driver : NULL, &explanation);
    if (!is_recognised)
        KF_APPEND(pool, explanation.notes,
                  "That text shows no failure that kernfit knows. " WHAT_TO_PASTE ".");
    kf_text out = {0};
    if (given->json)
        kf_json_write(&out, kf_explanation_json(&explanation), false);
    else if (is_recognised)
        kf_explanation_write_text(&out, output_style(), &explanation);
    return finish(&out, is_recognised
                            ? EXIT_RUNS
                            : complain("that text shows no failure that kernfit knows. " WHAT_TO_PASTE "."));
}

int run_explain(command_call *call) {
    options given = {0};
    kf_text text = {0};
    kf_error error;
    const int status = !read_request(call, &given) ? call->status
                       : read_text(call->operands.count, call->operands.items, &text, &error) != KF_OK
                           ? complain("cannot read the text: %s", error.message)
                           : explain(&given, kf_text_string(&text), call->pool);
    kf_text_free(&text);
    return status;
}
