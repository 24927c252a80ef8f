#include "packages/packages.h"

#include "base/pattern.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SUFFIX ".dist-info/RECORD"

enum { NAMES_SHOWN = 6 };

/* Where "NAME-VERSION.dist-info/RECORD" starts. The paths that it lists count from there. */
static const char *label_of(const kf_record *record) {
    const char *label = record->path + strlen(record->path) - strlen(SUFFIX);
    while (label > record->path && label[-1] != '/')
        label--;
    return label;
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
static void claim(kf_survey *survey, size_t input, const kf_text *path, const kf_owner *package) {
    for (size_t i = position_of(survey, input, path->data); i < survey->files.count; i++) {
        kf_file *file = &survey->files.items[i];
        if (file->input != input || strncmp(file->path, path->data, path->size) != 0)
            return;
        if (!file->path[path->size] || (file->path[path->size] == '/' && !file->package))
            file->package = package;
    }
}

static kf_status add_package(kf_survey *survey, const char *label, kf_owner **package, kf_error *error) {
    const size_t size = strlen(label) - strlen(SUFFIX);
    const size_t name_size = KF_MIN(strcspn(label, "-"), size);
    *package = calloc(1, sizeof **package);
    if (!*package || !KF_PUSH(survey->packages, *package)) {
        free(*package);
        return KF_FAIL_MEMORY(error);
    }
    (*package)->index = survey->packages.count - 1;
    (*package)->name = strndup(label, name_size);
    if (name_size < size)
        (*package)->version = strndup(label + name_size + 1, size - name_size - 1);
    return (*package)->name && ((*package)->version || name_size == size) ? KF_OK : KF_FAIL_MEMORY(error);
}

void kf_text_add_listed_path(kf_text *path, const char *line) {
    if (*line != '"') {
        kf_text_add_bytes(path, line, strcspn(line, ",\r\n"));
        return;
    }
    for (line++; *line && *line != '\n' && (*line != '"' || *++line == '"'); line++)
        kf_text_add_bytes(path, line, 1);
}

/* A package that calls one of these compilers has a file or folder named after it; so has the compiler's own.
 */
static bool shows_use_of(const char *compiler, const kf_owner *package, const char *listed) {
    return strstr(listed, compiler) && !strstr(package->name, compiler) && !strstr(listed, "include/");
}

static kf_status read_record(kf_survey *survey, const kf_record *record, kf_error *error) {
    kf_owner *package;
    const char *label = label_of(record);
    KF_TRY(add_package(survey, label, &package, error));
    const size_t root_size = (size_t)(label - record->path);
    kf_text path = {0};
    kf_text_add_bytes(&path, record->path, root_size);
    for (const char *line = record->text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        path.size = root_size;
        kf_text_add_bytes(&path, "", 0);
        kf_text_add_listed_path(&path, line);
        if (path.failed)
            break;
        package->uses_triton |= shows_use_of("triton", package, path.data + root_size);
        package->uses_nvrtc |= shows_use_of("nvrtc", package, path.data + root_size);
        package->is_requested |= kf_pattern_matches("*.dist-info/REQUESTED", path.data + root_size);
        if (path.size > root_size)
            claim(survey, record->input, &path, package);
    }
    const bool failed = path.failed;
    kf_text_free(&path);
    return failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

static bool compiles(const kf_owner *package) {
    return package->uses_nvrtc || package->uses_triton;
}

static kf_status note_run_time_compilers(kf_survey *survey, kf_error *error) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->package && file->contents.info.compiles_at_run_time)
            survey->packages.items[file->package->index]->uses_nvrtc = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < survey->packages.count; i++)
        count += compiles(survey->packages.items[i]);
    if (count == 0)
        return KF_OK;
    kf_text note = {0};
    kf_text_add(&note, "Kernels compiled at run time are not covered by this check. They may come from ");
    for (size_t i = 0, listed = 0; listed < KF_MIN(count, NAMES_SHOWN); i++) {
        const kf_owner *package = survey->packages.items[i];
        if (compiles(package))
            kf_text_add(&note, "%s%s (%s%s%s)", kf_list_separator(listed++, count), package->name,
                        package->uses_nvrtc ? "NVRTC" : "",
                        package->uses_nvrtc && package->uses_triton ? ", " : "",
                        package->uses_triton ? "Triton" : "");
    }
    if (count > NAMES_SHOWN)
        kf_text_add(&note, " and %zu more", count - NAMES_SHOWN);
    kf_text_add(&note, ".");
    return kf_survey_add_note(survey, &note, error);
}

kf_status kf_assign_packages(kf_survey *survey, kf_record *records, size_t count, kf_error *error) {
    if (count)
        qsort(records, count, sizeof *records, compare_records);
    for (size_t i = 0; i < count; i++)
        KF_TRY(read_record(survey, &records[i], error));
    return note_run_time_compilers(survey, error);
}
