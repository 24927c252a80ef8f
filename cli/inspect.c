#include "report/inspect.h"
#include "commands.h"
#include "inputs.h"
#include "options.h"
#include "page.h"

static const char help[] =
    "Usage: kernfit inspect PATH... [OPTION]...\n"
    "Shows the device code in files, folders and archives: targets, toolkit, oldest driver and bytes.\n"
    "A PATH of - is standard input.\n\n"
    "  --images           list every image\n"
    "  --kernels          list every kernel, with its registers, shared memory, stack and bytes\n"
    "  --kernel PATTERN   list the kernels whose name holds this; * and ? work\n"
    "  --templates        add up the kernels by the template that they come from\n"
    "  --baseline FILE    inspect --json of an earlier release: say what grew, and what shrank\n" INPUT_HELP
    "  --verbose          describe every file, however many there are\n"
    "  --html FILE        also write one web page, with charts of the bytes\n"
    "  --json             print JSON, which can serve as a baseline\n\n"
    "Exit status: 0; or 2 for a wrong call or an input that cannot be read.\n";

typedef struct inspect_request {
    kf_inputs inputs;
    kf_questions questions;
    kf_inspect_report report;
    const char *baseline_path, *html_path;
    bool json;
} inspect_request;

static int report_on(const inspect_request *request, const kf_inspect_report *report) {
    kf_text out = {0};
    (request->json    ? kf_inspect_write_json
     : report->growth ? kf_growth_write_text
                      : kf_inspect_write_text)(&out, report);
    const int status = finish(&out, kf_survey_error_count(report->survey) ? EXIT_TROUBLE : EXIT_RUNS);
    if (!request->html_path)
        return status;
    const kf_inputs *inputs = &request->inputs;
    kf_text page = {0};
    kf_inspect_write_html(&page, report,
                          (inputs->packages.count ? inputs->packages : inputs->paths).items[0]);
    return write_page(request->html_path, &page) ? status : EXIT_TROUBLE;
}

static int inspect(kf_pool *pool, inspect_request *request) {
    kf_questions questions = request->questions;
    kf_inspect_report report = request->report;
    kf_growth growth = {0};
    kf_error error;
    if (request->baseline_path && kf_growth_read(pool, request->baseline_path, &growth, &error) != KF_OK)
        return complain("%s", error.message);
    questions.images = report.images;
    questions.kernels = report.kernels || report.templates || growth.has_kernels;
    questions.downloads = KF_FOR_A_REPORT;
    /* JSON says what each file supports, so every type of GPU is judged. */
    if (request->json) {
        kf_setups all = {0};
        kf_setups_add_all(pool, &all);
        questions.only_vendors_found = questions.without_advice = true;
        questions.setups = all.items;
        questions.setup_count = all.count;
    }
    kf_survey survey;
    int status = EXIT_TROUBLE;
    if (run_survey(&request->inputs, &questions, &survey)) {
        if (request->baseline_path) {
            kf_growth_compare(pool, &survey, &growth);
            report.growth = &growth;
        }
        report.survey = &survey;
        status = report_on(request, &report);
    }
    kf_survey_free(&survey);
    return status;
}

int run_inspect(command_call *call) {
    inspect_request request = {.report = {.style = output_style(), .flush = flush_when_large}};
    kf_inspect_report *report = &request.report;
    const option_row options[] = {
        {"images", .flag = &report->images},
        {"kernels", .flag = &report->kernels},
        {"kernel", .once = &request.questions.kernel_pattern},
        {"templates", .flag = &report->templates},
        {"baseline", .once = &request.baseline_path},
        {"verbose", .flag = &report->verbose},
        {"html", .once = &request.html_path},
        {"json", .flag = &request.json},
        INPUT_OPTIONS(&request.inputs),
        {0},
    };
    if (!read_options(call, help, options))
        return call->status;
    if (request.baseline_path && request.questions.kernel_pattern)
        return complain("--baseline compares all kernels, so --kernel cannot go with it");
    /* As text, the templates stand for their kernels. */
    report->kernels =
        (report->kernels || request.questions.kernel_pattern) && (request.json || !report->templates);
    if ((request.html_path && !may_write_page(request.html_path)) || !take_paths(call, &request.inputs))
        return EXIT_TROUBLE;
    return inspect(call->pool, &request);
}
