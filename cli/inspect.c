#include "report/inspect.h"
#include "commands.h"
#include "inputs.h"
#include "options.h"

static const char help[] =
    "Usage: kernfit inspect PATH... [OPTION]...\n"
    "Shows the device code in files, folders and archives: targets, toolkit, oldest driver and bytes.\n"
    "A PATH of - is standard input.\n\n"
    "  --images           list every image\n"
    "  --kernels          list every kernel, with its registers, shared memory, stack and bytes\n"
    "  --kernel PATTERN   list the kernels whose name holds this; * and ? work\n" INPUT_HELP
    "  --verbose          describe every file, however many there are\n"
    "  --json             print JSON, which can serve as a baseline for check\n\n"
    "Exit status: 0; or 2 for a wrong call or an input that cannot be read.\n";

static int inspect(kf_inputs *inputs, const kf_questions *questions, bool verbose, bool json) {
    kf_survey survey;
    int status = EXIT_TROUBLE;
    if (run_survey(inputs, questions, &survey)) {
        const kf_inspect_report report = {&survey, questions->images, questions->kernels,
                                          verbose, output_style(),    flush_when_large};
        kf_text out = {0};
        (json ? kf_inspect_write_json : kf_inspect_write_text)(&out, &report);
        status = finish(&out, kf_survey_error_count(&survey) ? EXIT_TROUBLE : EXIT_RUNS);
    }
    kf_survey_free(&survey);
    return status;
}

/* JSON says what each file supports, so every type of GPU is judged. */
static int inspect_as_json(kf_pool *pool, kf_inputs *inputs, kf_questions questions) {
    kf_setups all = {0};
    kf_setups_add_all(pool, &all);
    questions.only_vendors_found = true;
    questions.without_advice = true;
    questions.setups = all.items;
    questions.setup_count = all.count;
    return inspect(inputs, &questions, false, true);
}

static int read_options_and_inspect(command_call *call, kf_inputs *inputs) {
    kf_questions questions = {0};
    bool verbose = false;
    bool json = false;
    const option_row options[] = {
        {"images", .flag = &questions.images},
        {"kernels", .flag = &questions.kernels},
        {"kernel", .once = &questions.kernel_pattern},
        {"verbose", .flag = &verbose},
        {"json", .flag = &json},
        INPUT_OPTIONS(inputs),
        {0},
    };
    if (!read_options(call, help, options))
        return call->status;
    questions.kernels |= questions.kernel_pattern != NULL;
    if (!take_paths(call, inputs))
        return EXIT_TROUBLE;
    return json ? inspect_as_json(call->pool, inputs, questions)
                : inspect(inputs, &questions, verbose, false);
}

int run_inspect(command_call *call) {
    kf_inputs inputs = {0};
    const int status = read_options_and_inspect(call, &inputs);
    return status;
}
