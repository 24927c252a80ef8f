#include "report/extract.h"
#include "commands.h"
#include "inputs.h"
#include "interruption.h"
#include "options.h"
#include "progress.h"
#include "report/check.h"

static const char help[] =
    "Usage: kernfit extract PATH... [OPTION]...\n"
    "Writes each image, decompressed, to a file named FILE.MODULE.IMAGE.TARGET.EXTENSION, and prints the\n"
    "paths. A PATH of - is standard input.\n\n"
    "  --target TARGET    only this one: sm_90, compute_80, gfx90a; repeatable, or with commas\n"
    "  --output FOLDER    where to write, made if it is missing; by default the current folder\n" INPUT_HELP
    "  --json             print JSON\n\n"
    "Exit status: 0; 1 when there is no such image; 2 for a wrong call, or a file that cannot be read or\n"
    "written.\n";

static bool take_targets(kf_pool *pool, kf_extraction *extraction, const char *list) {
    const kf_words names = kf_pool_split(pool, list, ",; ");
    for (size_t i = 0; i < names.count; i++) {
        kf_target target;
        kf_error error;
        if (kf_target_parse(names.items[i], &target, &error) != KF_OK)
            return !complain("%s", error.message);
        KF_APPEND(&extraction->pool, extraction->targets, target);
    }
    return names.count || !complain("--target needs a value");
}

static int extract(kf_inputs *inputs, kf_extraction *extraction, bool json) {
    kf_error error;
    start_progress(inputs);
    watch_for_interruption();
    const kf_status status = kf_extract(inputs, extraction, &error);
    stop_watching();
    if (!end_survey(status, &error, &extraction->survey))
        return EXIT_TROUBLE;
    const bool unreadable = kf_survey_error_count(&extraction->survey);
    if (extraction->scrambled)
        complain("left out images that are scrambled, as LTO IR is: %zu", extraction->scrambled);
    else if (!extraction->written.count && !unreadable)
        complain("%s", extraction->survey.files.count ? "no image has that target; kernfit inspect lists them"
                                                      : "there is no device code to extract");
    kf_text out = {0};
    (json ? kf_extract_write_json : kf_extract_write_text)(&out, extraction);
    if (unreadable)
        return finish(&out, EXIT_TROUBLE);
    return finish(&out, extraction->written.count ? EXIT_RUNS : EXIT_DOES_NOT_RUN);
}

static int read_options_and_extract(command_call *call, kf_inputs *inputs, kf_extraction *extraction) {
    kf_words targets = {0};
    bool json = false;
    const option_row options[] = {
        {"target", .each = &targets},
        {"output", .once = &extraction->folder},
        {"json", .flag = &json},
        INPUT_OPTIONS(inputs),
        {0},
    };
    if (!read_options(call, help, options))
        return call->status;
    for (size_t i = 0; i < targets.count; i++)
        if (!take_targets(call->pool, extraction, targets.items[i]))
            return EXIT_TROUBLE;
    if (!extraction->folder)
        extraction->folder = ".";
    if (!*extraction->folder)
        return complain("--output needs a folder");
    return take_paths(call, inputs) ? extract(inputs, extraction, json) : EXIT_TROUBLE;
}

int run_extract(command_call *call) {
    kf_inputs inputs = {0};
    kf_extraction extraction = {0};
    const int status = read_options_and_extract(call, &inputs, &extraction);
    kf_extraction_free(&extraction);
    return status;
}
