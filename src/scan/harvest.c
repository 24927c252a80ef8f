#include "scan/harvest.h"

#include <stdlib.h>
#include <string.h>

static void free_record(kf_record *record) {
    free(record->path);
    free(record->text);
}

kf_status kf_harvest_add_file(kf_harvest *findings, kf_file *file, kf_error *error) {
    pthread_mutex_lock(&findings->lock);
    const bool added = file->path && KF_PUSH(findings->files, *file);
    pthread_mutex_unlock(&findings->lock);
    if (!added)
        kf_file_free(file, findings->setup_count);
    *file = (kf_file){0};
    return added ? KF_OK : KF_FAIL_MEMORY(error);
}

kf_status kf_harvest_add_record(kf_harvest *findings, kf_record *record, kf_error *error) {
    pthread_mutex_lock(&findings->lock);
    const bool added = record->path && record->text && KF_PUSH(findings->records, *record);
    pthread_mutex_unlock(&findings->lock);
    if (!added)
        free_record(record);
    *record = (kf_record){0};
    return added ? KF_OK : KF_FAIL_MEMORY(error);
}

kf_status kf_harvest_add_alias(kf_harvest *findings, kf_alias *alias, kf_error *error) {
    pthread_mutex_lock(&findings->lock);
    const kf_status status = kf_aliases_add(&findings->aliases, *alias, error);
    pthread_mutex_unlock(&findings->lock);
    *alias = (kf_alias){0};
    return status;
}

kf_status kf_harvest_apply_aliases(kf_harvest *findings, const kf_inputs *inputs, size_t *renamed,
                                   kf_error *error) {
    kf_aliases_sort(&findings->aliases);
    for (size_t i = findings->files.count; i--;) {
        kf_file *file = &findings->files.items[i];
        if (!file->filtered_out)
            continue;
        kf_alias wanted;
        KF_TRY(kf_aliases_find_wanted(&findings->aliases, inputs, file->path, &wanted, error));
        free(file->path);
        file->path = wanted.name;
        *renamed += wanted.name != NULL;
        if (!wanted.name) {
            kf_file_free(file, findings->setup_count);
            *file = findings->files.items[--findings->files.count];
        }
    }
    return KF_OK;
}

static int compare_files(const void *left, const void *right) {
    const kf_file *a = left;
    const kf_file *b = right;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    const int by_path = strcmp(a->path, b->path);
    return by_path ? by_path : (a->serial > b->serial) - (a->serial < b->serial);
}

void kf_harvest_sort(kf_harvest *findings) {
    kf_file *files = findings->files.items;
    if (findings->files.count == 0)
        return;
    qsort(files, findings->files.count, sizeof *files, compare_files);
    /* Nested decoders each report a truncation under the same path, so only one is kept. */
    size_t kept = 1;
    for (size_t i = 1; i < findings->files.count; i++) {
        if (files[i].error && files[kept - 1].error && strcmp(files[i].path, files[kept - 1].path) == 0)
            kf_file_free(&files[i], findings->setup_count);
        else
            files[kept++] = files[i];
    }
    findings->files.count = kept;
}

kf_status kf_harvest_take_compat_drivers(kf_harvest *findings, kf_files *drivers, kf_error *error) {
    size_t kept = 0;
    kf_status status = KF_OK;
    for (size_t i = 0; i < findings->files.count; i++) {
        const kf_file file = findings->files.items[i];
        if (file.compat.cuda && KF_PUSH(*drivers, file))
            continue;
        findings->files.items[kept++] = file;
        status = file.compat.cuda ? KF_FAIL_MEMORY(error) : status;
    }
    findings->files.count = kept;
    return status;
}

void kf_harvest_free(kf_harvest *findings) {
    for (size_t i = 0; i < findings->files.count; i++)
        kf_file_free(&findings->files.items[i], findings->setup_count);
    for (size_t i = 0; i < findings->records.count; i++)
        free_record(&findings->records.items[i]);
    kf_aliases_free(&findings->aliases);
    free(findings->files.items);
    free(findings->records.items);
}
