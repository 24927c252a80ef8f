#include "rewrite/installed_records.h"

#include "archive/stream.h"
#include "support/pool.h"

#include <stdlib.h>
#include <string.h>

kf_status kf_records_add(kf_installed_records *records, const char *path, const char *output,
                         kf_error *error) {
    for (size_t i = 0; i < records->all.count; i++)
        if (strcmp(records->all.items[i].path, path) == 0)
            return KF_OK;
    kf_source source;
    if (kf_source_open(path, &source, NULL) != KF_OK)
        return KF_OK;
    kf_status status = KF_PUSH(records->all, (kf_installed_record){0}) ? KF_OK : KF_FAIL_MEMORY(error);
    if (status == KF_OK) {
        kf_installed_record *record = &records->all.items[records->all.count - 1];
        kf_stream stream = kf_stream_of_range(kf_range_of(&source));
        record->path = strdup(path);
        record->output = output ? strdup(output) : NULL;
        status = record->path && (record->output || !output)
                     ? kf_stream_read_text(&stream, &record->text, error)
                     : KF_FAIL_MEMORY(error);
    }
    kf_source_close(&source);
    return status;
}

kf_status kf_records_add_above(kf_installed_records *records, const char *path, bool are_saved,
                               kf_error *error) {
    kf_pool pool = {0};
    kf_status status = KF_OK;
    for (const char *slash = path; status == KF_OK && (slash = strchr(slash + 1, '/'));) {
        const kf_words found =
            kf_pool_glob(&pool, kf_pool_copy(&pool, path, (size_t)(slash - path)), "*.dist-info/RECORD");
        for (size_t i = 0; status == KF_OK && i < found.count; i++)
            status = kf_records_add(records, found.items[i], are_saved ? found.items[i] : NULL, error);
    }
    kf_pool_free(&pool);
    return status;
}

/* Paths count from the folder that holds the .dist-info, and scripts lie above that. */
static void add_relative_path(kf_text *relative, const char *record, const char *path) {
    const size_t site_size = kf_record_site_size(record);
    size_t shared = 0;
    for (size_t i = 0; i < site_size && record[i] == path[i]; i++)
        shared = path[i] == '/' ? i + 1 : shared;
    relative->size = 0;
    for (size_t i = shared; i < site_size; i++)
        kf_text_add(relative, "%s", record[i] == '/' ? "../" : "");
    kf_text_add(relative, "%s", path + shared);
}

/* The next record from `*index` on that lists the file, under the path that is left in `relative`. */
static kf_installed_record *next_listing(kf_installed_records *records, const char *path, size_t *index,
                                         kf_text *relative) {
    while (*index < records->all.count) {
        kf_installed_record *record = &records->all.items[(*index)++];
        if (!strstr(kf_text_string(&record->text), kf_file_name(path)) && !strchr(path, '"'))
            continue;
        add_relative_path(relative, record->path, path);
        if (kf_record_lists(&record->text, kf_text_string(relative)))
            return record;
    }
    return NULL;
}

kf_status kf_records_find_package(kf_installed_records *records, const char *path, char **package,
                                  kf_error *error) {
    kf_text relative = {0};
    size_t index = 0;
    pthread_mutex_lock(&records->lock);
    const kf_installed_record *record = next_listing(records, path, &index, &relative);
    pthread_mutex_unlock(&records->lock);
    *package = record ? kf_record_package(record->path) : NULL;
    const bool failed = relative.failed || (record && !*package);
    kf_text_free(&relative);
    return failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

kf_status kf_records_update(kf_installed_records *records, const char *path, const char *fields,
                            kf_error *error) {
    kf_text relative = {0};
    bool failed = false;
    size_t index = 0;
    pthread_mutex_lock(&records->lock);
    for (kf_installed_record *record; (record = next_listing(records, path, &index, &relative));) {
        kf_record_update(&record->text, kf_text_string(&relative), fields);
        record->is_unsaved = record->output != NULL;
        failed |= record->text.failed;
    }
    pthread_mutex_unlock(&records->lock);
    failed |= relative.failed;
    kf_text_free(&relative);
    return failed ? KF_FAIL_MEMORY(error) : KF_OK;
}

static kf_status save(kf_installed_record *record, kf_error *error) {
    kf_source old;
    KF_TRY(kf_source_open(record->path, &old, error));
    kf_staged_file staged = {.path = record->output};
    kf_pieces text = {.failed = record->text.failed};
    kf_range unused;
    kf_pieces_add_bytes(&text, kf_text_string(&record->text), record->text.size);
    kf_status status = kf_staged_store(&staged, &text, &unused, error);
    if (status == KF_OK)
        status = kf_staged_commit(&staged, &old, KF_COMMIT_DURABLY, error);
    record->is_unsaved = status != KF_OK;
    kf_staged_close(&staged);
    kf_pieces_free(&text);
    kf_source_close(&old);
    return status;
}

bool kf_records_will_be_saved(const kf_installed_records *records) {
    for (size_t i = 0; i < records->all.count; i++)
        if (records->all.items[i].output)
            return true;
    return false;
}

kf_status kf_records_save(kf_installed_records *records, kf_error *error) {
    kf_status status = KF_OK;
    pthread_mutex_lock(&records->lock);
    for (size_t i = 0; status == KF_OK && i < records->all.count; i++) {
        kf_installed_record *record = &records->all.items[i];
        if (record->is_unsaved && (status = save(record, error)) != KF_OK)
            kf_error_prefix(error, "%s", record->output);
    }
    pthread_mutex_unlock(&records->lock);
    return status;
}

void kf_records_free(kf_installed_records *records) {
    for (size_t i = 0; i < records->all.count; i++) {
        free(records->all.items[i].path);
        free(records->all.items[i].output);
        kf_text_free(&records->all.items[i].text);
    }
    free(records->all.items);
}
