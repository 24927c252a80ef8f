#include "gate/alternative_builds.h"

#include "base/pattern.h"
#include "base/words.h"
#include "formats/identify.h"
#include "packages/entries.h"
#include "verdict/fit.h"

#include <ctype.h>
#include <strings.h>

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

kf_alternative_builds kf_find_alternative_builds(kf_survey *survey, const kf_file *first, size_t setup) {
    kf_alternative_builds builds = {first, first, NULL};
    while (builds.end < survey->files.items + survey->files.count && is_build(builds.end) &&
           in_same_folder(first, builds.end))
        builds.end++;
    if (builds.end == first)
        return builds;
    kf_text reason = {0};
    kf_text_add(&reason, "bitsandbytes loads one of its builds, by PyTorch's CUDA version; here ");
    const size_t running = add_builds(&reason, &builds, setup, true);
    kf_text_add(&reason, " would run, and ");
    add_builds(&reason, &builds, setup, false);
    kf_text_add(&reason, " would not");
    builds.excuse = running ? kf_survey_keep_text(survey, &reason) : NULL;
    kf_text_free(&reason);
    return builds;
}

void kf_note_alternative_builds(kf_survey *survey) {
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        count += is_build(&survey->files.items[i]);
    if (count < 2 || survey->setups.count == 0)
        return;
    kf_text note = {0};
    kf_text_add(&note,
                "bitsandbytes loads only one of its %zu builds, the one for PyTorch's CUDA version. To check "
                "just that one, add for instance --include '*_cuda128.*'.",
                count);
    kf_survey_add_note(survey, &note);
}

static const char *without_digits(kf_pool *pool, const char *path) {
    char *kept = kf_pool_allocate(pool, strlen(path) + 1);
    for (char *end = kept; *path; path++)
        if (!kf_is_digit(*path))
            *end++ = *path;
    return kept;
}

const kf_namesakes **kf_find_namesakes(kf_pool *pool, const kf_survey *survey) {
    const kf_namesakes **of_file = kf_pool_allocate(pool, (survey->files.count + 1) * sizeof(kf_namesakes *));
    kf_map groups = {0};
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (!file->results || file->member_size || !kf_is_host_format(file->contents.info.format))
            continue;
        void **known = kf_map_at(pool, &groups, without_digits(pool, file->path));
        kf_namesakes *group = *known = *known ? *known : kf_pool_allocate(pool, sizeof *group);
        if (group->count < KF_MOST_NAMESAKES)
            KF_APPEND(pool, *group, file);
        of_file[i] = group;
    }
    return of_file;
}

/* The number must follow a word that makes it a version, since libpart1.so does not replace libpart2.so. */
bool kf_are_other_builds(const kf_file *file, const kf_file *namesake) {
    static const char *const words[] = {"cuda", "cu", "rocm", "hip", "sm", "gfx", "torch", "pt"};
    const char *path = file->path;
    if (file == namesake || file->input != namesake->input || !kf_are_alternatives(path, namesake->path))
        return false;
    size_t end = 0;
    while (path[end] && path[end] == namesake->path[end])
        end++;
    while (end && strchr("0123456789._-v", path[end - 1]))
        end--;
    size_t start = end;
    while (start && isalpha((unsigned char)path[start - 1]))
        start--;
    for (size_t i = 0; i < KF_COUNT(words); i++)
        if (strlen(words[i]) == end - start && strncasecmp(path + start, words[i], end - start) == 0)
            return true;
    return false;
}
