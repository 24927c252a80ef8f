#include "gate/comparison.h"

#include "base/words.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

enum { STEM_SIZE = 256, SHORTEST_HASH = 8, FEW_FILES = 64 };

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

/* What is compared, in order of weight. The folder counts before the name, so that a/libx.so.1 goes with
 * a/libx.so.2 and not with b/libx.so.1. */
typedef enum measure { STEM, FOLDER_WITHOUT_VERSIONS, NAME, FOLDER, MEASURE_COUNT } measure;

typedef struct kf_indexed_file {
    const kf_file *file;
    const char *path, *name;
    const char *stem;
} indexed_file;

typedef struct resemblance {
    size_t common_bytes;
    int order; /* in which files that have more in common lie closer together */
} resemblance;

static resemblance compare_starts(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return (resemblance){size + (a[size] == b[size]), a[size] - b[size]};
}

/* Folders are compared from their ends, since two releases seldom lie in the same place. */
static resemblance compare_folders(const indexed_file *a, const indexed_file *b, bool skip_versions) {
    size_t a_end = (size_t)(a->name - a->path);
    size_t b_end = (size_t)(b->name - b->path);
    for (size_t size = 0;; size++) {
        a_end = skip_versions ? before_version(a->path, a_end) : a_end;
        b_end = skip_versions ? before_version(b->path, b_end) : b_end;
        if (!a_end || !b_end)
            return (resemblance){size, KF_COMPARE(a_end, b_end)};
        if (a->path[--a_end] != b->path[--b_end])
            return (resemblance){size, a->path[a_end] - b->path[b_end]};
    }
}

static resemblance compare_by(measure by, const indexed_file *a, const indexed_file *b) {
    switch (by) {
    case STEM: return compare_starts(a->stem, b->stem);
    case NAME: return compare_starts(a->name, b->name);
    default: return compare_folders(a, b, by == FOLDER_WITHOUT_VERSIONS);
    }
}

static int compare_files(const void *left, const void *right) {
    const indexed_file *a = left;
    const indexed_file *b = right;
    int order = 0;
    for (measure by = STEM; !order && by < MEASURE_COUNT; by++)
        order = compare_by(by, a, b).order;
    return order ? order : KF_COMPARE(a->file, b->file);
}

kf_file_index kf_file_index_build(kf_pool *pool, const kf_survey *survey) {
    kf_file_index index = {0};
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (!file->results)
            continue;
        char stem[STEM_SIZE];
        find_stem(kf_file_name(file->path), stem);
        KF_APPEND(pool, index,
                  (indexed_file){file, file->path, kf_file_name(file->path), kf_pool_string(pool, stem)});
    }
    if (index.count)
        qsort(index.items, index.count, sizeof *index.items, compare_files);
    return index;
}

typedef struct span {
    const indexed_file *first, *end;
} span;

/* The first file whose order against `key` is at least `order`. */
static const indexed_file *first_from(span files, measure by, const indexed_file *key, int order) {
    while (files.first < files.end) {
        const indexed_file *middle = files.first + (files.end - files.first) / 2;
        if (compare_by(by, middle, key).order < order)
            files.first = middle + 1;
        else
            files.end = middle;
    }
    return files.first;
}

static span equal_to(span files, measure by, const indexed_file *key) {
    return (span){first_from(files, by, key, 0), first_from(files, by, key, 1)};
}

typedef struct match {
    const kf_file *file;
    uint64_t score;
} match;

static void consider(const indexed_file *candidate, const indexed_file *wanted, match *best) {
    uint64_t score = 1;
    for (measure by = FOLDER_WITHOUT_VERSIONS; by < MEASURE_COUNT; by++)
        score = score << 16 | KF_MIN(compare_by(by, candidate, wanted).common_bytes, (size_t)UINT16_MAX);
    if (score > best->score || (score == best->score && candidate->file < best->file))
        *best = (match){candidate->file, score};
}

/* `files` are equal by the measures before `by`. Of many, only the two groups that sort next to the wanted
 * file are searched, since no other has more in common with it. */
static void search(span files, measure by, const indexed_file *wanted, match *best) {
    if (files.end - files.first <= FEW_FILES || by == MEASURE_COUNT) {
        for (const indexed_file *each = files.first; each < files.end && each - files.first < FEW_FILES;
             each++)
            consider(each, wanted, best);
        return;
    }
    const indexed_file *next = first_from(files, by, wanted, 0);
    if (next > files.first)
        search(equal_to(files, by, next - 1), by + 1, wanted, best);
    if (next < files.end)
        search(equal_to(files, by, next), by + 1, wanted, best);
}

const kf_file *kf_baseline_match(const kf_file_index *index, const char *earlier_path) {
    char stem[STEM_SIZE];
    find_stem(kf_file_name(earlier_path), stem);
    const indexed_file wanted = {NULL, earlier_path, kf_file_name(earlier_path), stem};
    match best = {0};
    if (index->count)
        search(equal_to((span){index->items, index->items + index->count}, STEM, &wanted), STEM + 1, &wanted,
               &best);
    return best.file;
}
