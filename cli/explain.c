#include "base/limits.h"
#include "commands.h"
#include "options.h"
#include "report/diagnosis.h"
#include "report/json.h"
#include "tree/named_files.h"

#include <string.h>
#include <unistd.h>

#define WHAT_TO_PASTE                                                                                        \
    "Paste an error's number, name or message, a whole traceback, or the output of nvidia-smi or of python " \
    "-m torch.utils.collect_env"

static const char help[] =
    "Usage: kernfit explain [TEXT]... [OPTION]...\n"
    "Says what an error of CUDA, HIP, cuBLAS, cuDNN or the loader means, and its likely causes. TEXT is a\n"
    "number, a name, a message, a whole report, or a file that holds one; by default standard input. Where\n"
    "it gives the GPU and the build, you also get the verdict and the fix.\n\n"
    "  --gpu GPU          in place of the one in the text: 8.6, h100 or 'GTX 1080'\n"
    "  --driver VERSION   likewise: 535.104.05, 535, or its CUDA version, 12.2\n"
    "  --json             print JSON\n\n"
    "Exit status: 0 when something was recognised, and 2 when nothing was.\n";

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
        KF_TRY(kf_text_read_file(count ? *words : "-", KF_MAX_PASTED_BYTES, text, error));
    for (size_t i = 0; !is_file && i < count; i++)
        kf_text_add(text, "%s%s", i ? " " : "", words[i]);
    kf_text_tidy(text);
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
        KF_APPEND(pool, explanation.notes, "Nothing in that text is recognised. " WHAT_TO_PASTE ".");
    kf_text out = {0};
    if (given->json)
        kf_json_write(&out, kf_explanation_json(&explanation), false);
    else if (is_recognised)
        kf_explanation_write_text(&out, output_style(), &explanation);
    return finish(&out, is_recognised ? EXIT_RUNS
                                      : complain("nothing in that text is recognised. " WHAT_TO_PASTE "."));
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
