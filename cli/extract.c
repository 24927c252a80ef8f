#include "extract.h"

#include "inputs.h"
#include "interruption.h"
#include "progress.h"
#include "report/check.h"
#include "report/extract.h"

#include <string.h>

static const char help[] =
    "Usage: kernfit extract PATH... [OPTION]...\n"
    "Writes each image, decompressed, to a file named FILE.MODULE.IMAGE.TARGET.EXTENSION, and prints the\n"
    "paths. A PATH of - is standard input.\n\n"
    "  --target TARGET    only this one: sm_90, compute_80, gfx90a; repeatable, or with commas\n"
    "  --output FOLDER    where to write, made if it is missing; by default the current folder\n" INPUT_HELP
    "  --json             print JSON\n\n"
    "Exit status: 0; 1 when there is no such image; 2 for a wrong call, or a file that cannot be read or\n"
    "written.\n";

static bool take_targets(kf_extraction *extraction, char *list) {
    char *rest;
    const size_t before = extraction->targets.count;
    for (const char *name; (name = strtok_r(list, ",; ", &rest)); list = NULL) {
        kf_target target;
        kf_error error;
        if (kf_target_parse(name, &target, &error) != KF_OK)
            return !complain("%s", error.message);
        if (!KF_PUSH(extraction->targets, target))
            return !complain("out of memory");
    }
    return extraction->targets.count > before || !complain("--target needs a value");
}

static void abandon(void *extraction) {
    kf_extraction_abandon(extraction);
}

static int extract(kf_inputs *inputs, kf_extraction *extraction, bool json) {
    kf_error error;
    start_progress(inputs);
    interruption watch = {.clean_up = abandon, .context = extraction};
    watch_for_interruption(&watch);
    const kf_status status = kf_extract(inputs, extraction, &error);
    stop_watching(&watch);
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

static int read_options_and_extract(int argc, char **argv, kf_inputs *inputs, kf_extraction *extraction) {
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'},
        {"output", required_argument, NULL, 'o'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        INPUT_OPTIONS,
        {0},
    };
    bool json = false;
    for (int option; (option = next_option(argc, argv, options)) != -1;) {
        if (option == 'h')
            return print_help(help);
        if (option == 'j')
            json = true;
        else if (option == 'o')
            extraction->folder = optarg;
        else if (!(option == 't' ? take_targets(extraction, optarg) : take_input_option(inputs, option)))
            return EXIT_TROUBLE;
    }
    if (!*extraction->folder)
        return complain("--output needs a folder");
    return take_paths(inputs, argc, argv) ? extract(inputs, extraction, json) : EXIT_TROUBLE;
}

int run_extract(int argc, char **argv) {
    kf_inputs inputs = {0};
    kf_extraction extraction = {.folder = ".", .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    const int status = read_options_and_extract(argc, argv, &inputs, &extraction);
    kf_extraction_free(&extraction);
    free_inputs(&inputs);
    return status;
}
