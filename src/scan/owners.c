#include "scan/owners.h"

#include "base/pattern.h"
#include "packages/record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAMES_SHOWN = 6 };

/* Where "NAME-VERSION.dist-info/RECORD" starts. The paths that it lists count from there. */
static const char *label_of(const kf_record *record) {
    return record->path + kf_record_site_size(record->path);
}

static int compare_records(const void *left, const void *right) {
    const kf_record *a = left;
    const kf_record *b = right;
    const int by_name = strcasecmp(label_of(a), label_of(b));
    return by_name ? by_name : strcmp(a->path, b->path);
}

/* The first file that is not before this path. */
static size_t position_of(const kf_survey *survey, size_t input, const char *path) {
    size_t low = 0;
    for (size_t high = survey->files.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const kf_file *file = &survey->files.items[middle];
        if (file->input != input ? file->input < input : strcmp(file->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The file at `path`, and its members if it is an archive. */
static void claim(kf_survey *survey, size_t input, const kf_text *path, const kf_package *package) {
    for (size_t i = position_of(survey, input, path->data); i < survey->files.count; i++) {
        kf_file *file = &survey->files.items[i];
        if (file->input != input || strncmp(file->path, path->data, path->size) != 0)
            return;
        if (!file->path[path->size] || (file->path[path->size] == '/' && !file->package))
            file->package = package;
    }
}

/* A package that calls one of these compilers has a file or folder named after it; so has the compiler's own.
 */
static bool shows_use_of(const char *compiler, const kf_package *package, const char *listed) {
    return strstr(listed, compiler) && !strstr(package->name, compiler) && !strstr(listed, "include/");
}

static void read_record(kf_survey *survey, const kf_record *record) {
    kf_package *package = kf_package_of_metadata(&survey->pool, kf_pool_folder(&survey->pool, record->path));
    package->index = survey->packages.count;
    KF_APPEND(&survey->pool, survey->packages, package);
    kf_pool scratch = {0};
    kf_text path = {0};
    const char *text = record->text;
    for (kf_record_line line; kf_record_next(&scratch, &text, &line);) {
        package->uses_triton |= shows_use_of("triton", package, line.path);
        package->uses_nvrtc |= shows_use_of("nvrtc", package, line.path);
        package->is_requested |= kf_pattern_matches("*.dist-info/REQUESTED", line.path);
        path.size = 0;
        kf_text_add_bytes(&path, record->path,
                          kf_is_absolute(line.path) ? 0 : kf_record_site_size(record->path));
        kf_text_add_bytes(&path, line.path, strlen(line.path));
        if (*line.path)
            claim(survey, record->input, &path, package);
        /* A walk of a folder names a file outside site-packages without the detour. */
        if (strncmp(line.path, "../", 3) == 0) {
            path.size = strlen(kf_tidy_path(path.data));
            claim(survey, record->input, &path, package);
        }
    }
    kf_text_free(&path);
    kf_pool_free(&scratch);
}

static bool compiles(const kf_package *package) {
    return package->uses_nvrtc || package->uses_triton;
}

static void note_run_time_compilers(kf_survey *survey) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->package && file->contents.info.compiles_at_run_time)
            survey->packages.items[file->package->index]->uses_nvrtc = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < survey->packages.count; i++)
        count += compiles(survey->packages.items[i]);
    if (count == 0)
        return;
    kf_text note = {0};
    kf_text_add(&note, "Kernels compiled at run time are not covered by this check. They may come from ");
    for (size_t i = 0, listed = 0; listed < KF_MIN(count, NAMES_SHOWN); i++) {
        const kf_package *package = survey->packages.items[i];
        if (compiles(package))
            kf_text_add(&note, "%s%s (%s%s%s)", kf_list_separator(listed++, count), package->label,
                        package->uses_nvrtc ? "NVRTC" : "",
                        package->uses_nvrtc && package->uses_triton ? ", " : "",
                        package->uses_triton ? "Triton" : "");
    }
    if (count > NAMES_SHOWN)
        kf_text_add(&note, " and %zu more", count - NAMES_SHOWN);
    kf_text_add(&note, ".");
    survey->caveat = kf_compose(&survey->pool, "%s", kf_text_string(&note));
    kf_survey_add_note(survey, &note);
}

void kf_assign_packages(kf_survey *survey, kf_record *records, size_t count) {
    if (count)
        qsort(records, count, sizeof *records, compare_records);
    for (size_t i = 0; i < count; i++)
        read_record(survey, &records[i]);
    note_run_time_compilers(survey);
}
