#include "gate/baseline_match.h"

#include "support/names.h"
#include "target/words.h"

#include <string.h>

enum { STEM_SIZE = 256, SHORTEST_HASH = 8 };

/* "libfoo" for libfoo-1a2b3c4d.so.12 and libFoo_2.1.so; "c" for _C.cpython-311-x86_64-linux-gnu.so. */
static void find_stem(const char *name, char stem[STEM_SIZE]) {
    size_t size = 0;
    for (; *name && *name != '.' && size < STEM_SIZE - 1; name++) {
        const size_t hash = *name == '-' ? strspn(name + 1, "0123456789abcdef") : 0;
        if (hash >= SHORTEST_HASH)
            name += hash;
        else if (!kf_is_digit(*name) && !strchr("-_", *name))
            stem[size++] = kf_lower(*name);
    }
    stem[size] = '\0';
}

static size_t before_version(const char *path, size_t end) {
    while (end && (kf_is_digit(path[end - 1]) || path[end - 1] == '.'))
        end--;
    return end;
}

/* How many bytes two paths end in alike, up to these ends. */
static size_t common_ending(const char *a, size_t a_end, const char *b, size_t b_end, bool skip_versions) {
    for (size_t size = 0;; size++) {
        a_end = skip_versions ? before_version(a, a_end) : a_end;
        b_end = skip_versions ? before_version(b, b_end) : b_end;
        if (!a_end || !b_end || a[--a_end] != b[--b_end])
            return size;
    }
}

static size_t common_start(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size + (a[size] == b[size]);
}

/* The folder counts first, so that a/libx.so.1 goes with a/libx.so.2 and not with b/libx.so.1. */
static uint64_t likeness(const char *a, const char *b) {
    const size_t a_folder = (size_t)(kf_file_name(a) - a);
    const size_t b_folder = (size_t)(kf_file_name(b) - b);
    const size_t measures[] = {
        common_ending(a, a_folder, b, b_folder, true),
        common_start(a + a_folder, b + b_folder),
        common_ending(a, a_folder, b, b_folder, false),
    };
    uint64_t score = 1;
    for (size_t i = 0; i < KF_COUNT(measures); i++)
        score = score << 16 | KF_MIN(measures[i], (size_t)UINT16_MAX);
    return score;
}

const kf_file *kf_baseline_match(const kf_survey *survey, const char *earlier_path) {
    char wanted[STEM_SIZE];
    find_stem(kf_file_name(earlier_path), wanted);
    const kf_file *best = NULL;
    uint64_t best_score = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        char stem[STEM_SIZE];
        find_stem(kf_file_name(file->path), stem);
        const uint64_t score =
            file->results && strcmp(stem, wanted) == 0 ? likeness(earlier_path, file->path) : 0;
        if (score > best_score) {
            best = file;
            best_score = score;
        }
    }
    return best;
}
