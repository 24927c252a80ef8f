/* `slim` either leaves a file as it is, or writes one that each named GPU treats like the original. */
#include "fuzz.h"

#include "gate/decision.h"
#include "rewrite/rewrite.h"
#include "scan/examine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Through the scan, which also reads static libraries and wheels. */
static kf_verdict verdict_of(const char *path, const kf_setup *setup) {
    const kf_inputs inputs = {.paths = {.items = &path, .count = 1}};
    kf_survey survey;
    kf_error error;
    EXPECT(kf_survey_run(&inputs, &(kf_questions){.setups = setup, .setup_count = 1}, &survey, &error) ==
           KF_OK);
    const kf_verdict verdict = kf_decide(&survey.pool, &survey, &(kf_gate){0}).verdict;
    kf_survey_free(&survey);
    return verdict;
}

static kf_fate slim(kf_rewrite_options options, const char *input, const char *output, bool *is_image) {
    options.paths = (kf_words){.items = &input, .count = 1};
    options.output = output;
    kf_rewrite_report report;
    kf_error error;
    EXPECT(kf_slim(&options, &report, &error) == KF_OK && report.files.count == 1);
    const kf_fate fate = report.files.items[0].fate;
    *is_image = report.files.items[0].image;
    kf_rewrite_report_free(&report);
    return fate;
}

static bool holds(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "rb");
    uint8_t *read = malloc(size + 1);
    EXPECT(file && read);
    const bool same = fread(read, 1, size + 1, file) == size && memcmp(read, bytes, size) == 0;
    free(read);
    EXPECT(fclose(file) == 0);
    return same;
}

static void expect_same_verdicts(const uint8_t *bytes, size_t size, kf_rewrite_options options) {
    remove("output");
    bool is_image;
    const kf_fate fate = slim(options, "input", "output", &is_image);
    EXPECT(holds("input", bytes, size));
    if (fate != KF_FATE_REWRITTEN) {
        EXPECT(fate == KF_FATE_FAILED || is_image || holds("output", bytes, size));
        return;
    }
    for (size_t i = 0; i < options.setups.count; i++)
        EXPECT(verdict_of("input", &options.setups.items[i]) ==
               verdict_of("output", &options.setups.items[i]));
    options.dry_run = is_image;
    EXPECT(slim(options, "output", NULL, &is_image) == KF_FATE_UNCHANGED);
}

/* Each GPU is named in turn. The size of the input chooses the options, and whether the next GPU joins it. */
void fuzz_slim(const uint8_t *bytes, size_t size) {
    fuzz_write("input", bytes, size);
    for (size_t i = 0; i < FUZZ_SETUP_COUNT; i++) {
        const fuzz_setup *next = &fuzz_setups[(i + 1) % FUZZ_SETUP_COUNT];
        kf_setup setups[] = {{.gpu = fuzz_setups[i].gpu, .driver = fuzz_setups[i].driver},
                             {.gpu = next->gpu, .driver = next->driver}};
        const size_t choice = size + i;
        expect_same_verdicts(bytes, size,
                             (kf_rewrite_options){.setups = {.items = setups, .count = 1 + (choice >> 3 & 1)},
                                                  .deep = choice & 1,
                                                  .compress = choice & 2,
                                                  .keep_ptx = choice & 4});
    }
}
