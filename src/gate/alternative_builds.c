#include "gate/alternative_builds.h"

#include "base/pattern.h"
#include "verdict/fit.h"

#define PATTERN "libbitsandbytes_*"

static bool is_build(const kf_file *file) {
    return file->results && kf_pattern_matches(PATTERN, kf_file_name(file->path));
}

static bool in_same_folder(const kf_file *a, const kf_file *b) {
    const size_t size = (size_t)(kf_file_name(a->path) - a->path);
    return size == (size_t)(kf_file_name(b->path) - b->path) && memcmp(a->path, b->path, size) == 0;
}

static bool is_listed(const kf_result *result, bool running) {
    return result->verdict != KF_VERDICT_NONE && result->reason != KF_REASON_OTHER_VENDOR &&
           kf_verdict_runs(result->verdict) == running;
}

/* "cuda118, cuda121 and cuda124": the builds that run, or those that do not. */
static size_t add_builds(kf_text *text, const kf_alternative_builds *builds, size_t setup, bool running) {
    size_t total = 0;
    size_t listed = 0;
    for (const kf_file *file = builds->first; file < builds->end; file++)
        total += is_listed(file->results[setup], running);
    for (const kf_file *file = builds->first; file < builds->end; file++) {
        const char *tag = kf_file_name(file->path) + sizeof PATTERN - 2;
        if (is_listed(file->results[setup], running))
            kf_text_add(text, "%s%.*s", kf_list_separator(listed++, total), (int)strcspn(tag, "."), tag);
    }
    return total;
}

kf_status kf_find_alternative_builds(kf_survey *survey, const kf_file *first, size_t setup,
                                     kf_alternative_builds *builds, kf_error *error) {
    *builds = (kf_alternative_builds){first, first, NULL};
    while (builds->end < survey->files.items + survey->files.count && is_build(builds->end) &&
           in_same_folder(first, builds->end))
        builds->end++;
    if (builds->end == first)
        return KF_OK;
    kf_text reason = {0};
    kf_text_add(&reason, "bitsandbytes loads one of its builds, by PyTorch's CUDA version; here ");
    const size_t running = add_builds(&reason, builds, setup, true);
    kf_text_add(&reason, " would run, and ");
    add_builds(&reason, builds, setup, false);
    kf_text_add(&reason, " would not");
    const kf_status status = running ? kf_survey_keep_text(survey, &reason, &builds->excuse, error) : KF_OK;
    kf_text_free(&reason);
    return status;
}

kf_status kf_note_alternative_builds(kf_survey *survey, kf_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        count += is_build(&survey->files.items[i]);
    if (count < 2 || survey->setups.count == 0)
        return KF_OK;
    kf_text note = {0};
    kf_text_add(&note,
                "bitsandbytes loads only one of its %zu builds, the one for PyTorch's CUDA version. To check "
                "just that one, add for instance --include '*_cuda128.*'.",
                count);
    kf_survey_add_note(survey, &note);
    (void)error;
    return KF_OK;
}
