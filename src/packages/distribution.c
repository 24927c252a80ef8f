#include "packages/distribution.h"

#include "base/pattern.h"
#include "formats/reader.h"
#include "packages/packages.h"
#include "support/json_file.h"
#include "target/words.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

kf_status kf_words_add_new(kf_words *owned, kf_error *error, const char *format, ...) {
    kf_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    kf_text_add_list(&text, format, arguments);
    va_end(arguments);
    char *word = kf_text_take(&text);
    if (word && KF_PUSH(*owned, word))
        return KF_OK;
    free(word);
    return KF_FAIL_MEMORY(error);
}

void kf_words_free_owned(kf_words *owned) {
    for (size_t i = 0; i < owned->count; i++)
        free((char *)owned->items[i]);
    free(owned->items);
    *owned = (kf_words){0};
}

static kf_status add_distribution(kf_distributions *all, const char *site, char *entry, kf_error *error) {
    kf_distribution found = {.site = site};
    if (asprintf(&found.metadata, "%s/%s", site, entry) < 0)
        return KF_FAIL_MEMORY(error);
    *strrchr(entry, '.') = '\0';
    entry[strcspn(entry, "-")] = '\0'; /* the version follows */
    kf_python_name_read(entry, found.name);
    if (KF_PUSH(*all, found))
        return KF_OK;
    free(found.metadata);
    return KF_FAIL_MEMORY(error);
}

kf_status kf_distributions_add(kf_distributions *all, const char *site, kf_error *error) {
    DIR *listing = opendir(site);
    if (!listing)
        return errno == ENOMEM ? KF_FAIL_MEMORY(error) : KF_OK;
    kf_status status = KF_OK;
    for (struct dirent *entry; status == KF_OK && (entry = readdir(listing)) != NULL;)
        if (kf_pattern_matches("*.dist-info", entry->d_name) ||
            kf_pattern_matches("*.egg-info", entry->d_name))
            status = add_distribution(all, site, entry->d_name, error);
    closedir(listing);
    return status;
}

void kf_distributions_free(kf_distributions *all) {
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].metadata);
    free(all->items);
}

/* True also when that cannot be told, so that reading the file says why. */
static bool has(const kf_distribution *distribution, const char *file, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s", distribution->metadata, file);
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* Adds the lines of one of its files, of which a missing one has none. */
static kf_status read_lines(const kf_distribution *distribution, const char *file, kf_words *lines,
                            kf_error *error) {
    char path[PATH_MAX];
    if (!has(distribution, file, path))
        return KF_OK;
    kf_source source;
    kf_view text = {0};
    kf_status status = kf_source_open(path, &source, error);
    if (status == KF_OK) {
        status = kf_view_open(kf_range_of(&source), 0, source.size, "it", &text, error);
        kf_source_close(&source);
    }
    for (size_t at = 0, length; status == KF_OK && at < text.size; at += length + 1) {
        const char *line = (const char *)text.bytes + at;
        const char *end = memchr(line, '\n', text.size - at);
        length = end ? (size_t)(end - line) : text.size - at;
        status =
            kf_words_add_new(lines, error, "%.*s", (int)length - (length && line[length - 1] == '\r'), line);
    }
    kf_view_close(&text);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", path);
    return status;
}

/* A heading such as [extra:condition] holds for the requirements below it. */
static kf_status add_egg_requirement(const char *line, const char *heading, kf_words *requirements,
                                     kf_error *error) {
    const int extra = (int)strcspn(heading, ":]");
    const char *condition = heading[extra] == ':' ? heading + extra + 1 : "'' == ''";
    const char *end = strrchr(condition, ']');
    return kf_words_add_new(requirements, error, "%s; extra == '%.*s' and (%.*s)", line, extra, heading,
                            end ? (int)(end - condition) : INT_MAX, condition);
}

kf_status kf_distribution_requirements(const kf_distribution *distribution, kf_words *requirements,
                                       kf_error *error) {
    char path[PATH_MAX];
    const bool is_egg = !has(distribution, "METADATA", path) && has(distribution, "requires.txt", path);
    const char *headers = has(distribution, "METADATA", path) ? "METADATA" : "PKG-INFO";
    kf_words lines = {0};
    kf_status status = read_lines(distribution, is_egg ? "requires.txt" : headers, &lines, error);
    const char *heading = "";
    for (size_t i = 0; status == KF_OK && i < lines.count && (is_egg || *lines.items[i]); i++) {
        const char *line = lines.items[i];
        if (is_egg && *line == '[')
            heading = line + 1;
        else if (is_egg && *line)
            status = add_egg_requirement(line, heading, requirements, error);
        else if (kf_skip_word(&line, "requires-dist:"))
            status = kf_words_add_new(requirements, error, "%s", kf_skip_spaces(line));
    }
    kf_words_free_owned(&lines);
    return status;
}

static kf_status add_listed(const char *site, const char *line, kf_words *paths, kf_error *error) {
    kf_text listed = {0};
    kf_text_add_listed_path(&listed, line);
    kf_status status = listed.failed ? KF_FAIL_MEMORY(error) : KF_OK;
    if (status == KF_OK && listed.size)
        status = kf_is_absolute(listed.data) ? kf_words_add_new(paths, error, "%s", listed.data)
                                             : kf_words_add_new(paths, error, "%s/%s", site, listed.data);
    kf_text_free(&listed);
    return status;
}

/* The packages and modules that it names, or else the one of its own name, where `folder` has them. */
static kf_status add_top_level(const kf_distribution *distribution, const char *folder, kf_words *paths,
                               kf_error *error) {
    kf_words names = {0};
    kf_status status = read_lines(distribution, "top_level.txt", &names, error);
    if (status == KF_OK && !names.count)
        status = kf_words_add_new(&names, error, "%s", distribution->name);
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOMEM)
        status = KF_FAIL_MEMORY(error);
    for (const struct dirent *entry; status == KF_OK && listing && (entry = readdir(listing)) != NULL;)
        for (size_t i = 0; status == KF_OK && i < names.count; i++) {
            const size_t length = strlen(names.items[i]);
            if (length && strncmp(entry->d_name, names.items[i], length) == 0 &&
                (entry->d_name[length] == '.' || !entry->d_name[length]))
                status = kf_words_add_new(paths, error, "%s/%s", folder, entry->d_name);
        }
    if (listing)
        closedir(listing);
    kf_words_free_owned(&names);
    return status;
}

/* The folder of a `pip install -e`; empty for any other installation. */
static kf_status find_project(const kf_distribution *distribution, char folder[PATH_MAX], kf_error *error) {
    char path[PATH_MAX];
    json_t *origin = NULL;
    if (has(distribution, "direct_url.json", path) && kf_json_read_file(path, &origin, error) != KF_OK) {
        kf_error_prefix(error, "%s", path);
        return KF_ERROR_DAMAGED;
    }
    const char *url = json_string_value(json_object_get(origin, "url"));
    const bool editable = json_is_true(json_object_get(json_object_get(origin, "dir_info"), "editable")) &&
                          url && kf_skip_word(&url, "file://");
    if (editable && *url && kf_is_absolute(url + 1))
        url++; /* file:///C:/project */
    size_t length = 0;
    while (editable && *url && length + sizeof "/src" < PATH_MAX) {
        const bool escaped = *url == '%' && url[1] && url[2];
        folder[length++] = (char)(escaped ? strtol((char[]){url[1], url[2], '\0'}, NULL, 16) : *url);
        url += escaped ? 3 : 1;
    }
    folder[length] = '\0';
    json_decref(origin);
    return KF_OK;
}

static kf_status add_project(const kf_distribution *distribution, kf_words *paths, kf_words *notes,
                             kf_error *error) {
    char folder[PATH_MAX];
    KF_TRY(find_project(distribution, folder, error));
    if (!*folder)
        return KF_OK;
    KF_TRY(kf_words_add_new(
        notes, error, "%s is editable, so its files are not listed, and only its packages in %s were read.",
        distribution->name, folder));
    KF_TRY(add_top_level(distribution, folder, paths, error));
    memcpy(folder + strlen(folder), "/src", sizeof "/src");
    return add_top_level(distribution, folder, paths, error);
}

/* A system's package manager removes RECORD, since it keeps a list of its own. */
static kf_status add_unlisted(const kf_distribution *distribution, kf_words *paths, kf_words *notes,
                              kf_error *error) {
    const size_t before = paths->count;
    KF_TRY(add_top_level(distribution, distribution->site, paths, error));
    if (paths->count > before)
        return KF_OK;
    return kf_words_add_new(notes, error, "%s does not say which files are its own, so none were read.",
                            distribution->name);
}

kf_status kf_distribution_list_files(const kf_distribution *distribution, kf_words *paths, kf_words *notes,
                                     kf_error *error) {
    kf_words lines = {0};
    kf_status status = read_lines(distribution, "RECORD", &lines, error);
    if (status == KF_OK && !lines.count)
        status = add_unlisted(distribution, paths, notes, error);
    for (size_t i = 0; status == KF_OK && i < lines.count; i++)
        status = add_listed(distribution->site, lines.items[i], paths, error);
    kf_words_free_owned(&lines);
    return status == KF_OK ? add_project(distribution, paths, notes, error) : status;
}

kf_status kf_distribution_list_unrecorded(const kf_distribution *distribution, bool has_record,
                                          kf_words *paths, kf_error *error) {
    kf_words notes = {0};
    kf_status status = has_record ? KF_OK : add_top_level(distribution, distribution->site, paths, error);
    if (status == KF_OK)
        status = add_project(distribution, paths, &notes, error);
    kf_words_free_owned(&notes);
    return status;
}

kf_status kf_distribution_provides(const kf_distribution *distribution, const char *name, bool *provides,
                                   kf_error *error) {
    kf_words lines = {0};
    kf_status status = read_lines(distribution, "top_level.txt", &lines, error);
    if (status == KF_OK)
        status = read_lines(distribution, "RECORD", &lines, error);
    *provides = false;
    for (size_t i = 0; i < lines.count && !*provides; i++) {
        const char *rest = lines.items[i];
        *provides = kf_skip_word(&rest, name) && (!*rest || *rest == '/' || *rest == '.');
    }
    kf_words_free_owned(&lines);
    return status;
}
