#include "scan/harvest.h"

#include <stdlib.h>
#include <string.h>

void kf_harvest_add_file(kf_harvest *findings, kf_file *file) {
    pthread_mutex_lock(&findings->lock);
    file->path = kf_pool_string(&findings->pool, file->path);
    file->error = kf_pool_string(&findings->pool, file->error);
    KF_HEAP_APPEND(findings->files, *file);
    pthread_mutex_unlock(&findings->lock);
    *file = (kf_file){0};
}

void kf_harvest_add_record(kf_harvest *findings, kf_record record) {
    pthread_mutex_lock(&findings->lock);
    record.path = kf_pool_string(&findings->pool, record.path);
    record.text = kf_pool_string(&findings->pool, record.text);
    KF_APPEND(&findings->pool, findings->records, record);
    pthread_mutex_unlock(&findings->lock);
}

void kf_harvest_add_alias(kf_harvest *findings, kf_alias alias) {
    pthread_mutex_lock(&findings->lock);
    alias.target = kf_pool_string(&findings->pool, alias.target);
    alias.name = kf_pool_string(&findings->pool, alias.name);
    KF_APPEND(&findings->pool, findings->aliases, alias);
    pthread_mutex_unlock(&findings->lock);
}

void kf_harvest_add_image(kf_harvest *findings, kf_surveyed_image image) {
    pthread_mutex_lock(&findings->lock);
    kf_surveyed_image copy = {kf_pool_string(&findings->pool, image.path), .processor = image.processor};
    for (size_t i = 0; i < image.variables.count; i++)
        KF_APPEND(&findings->pool, copy.variables, kf_pool_string(&findings->pool, image.variables.items[i]));
    KF_APPEND(&findings->pool, findings->images, copy);
    pthread_mutex_unlock(&findings->lock);
}

size_t kf_harvest_apply_aliases(kf_harvest *findings, const kf_inputs *inputs) {
    size_t renamed = 0;
    kf_aliases_sort(&findings->aliases);
    for (size_t i = findings->files.count; i--;) {
        kf_file *file = &findings->files.items[i];
        if (!file->filtered_out)
            continue;
        file->path = kf_aliases_find_wanted(&findings->pool, &findings->aliases, inputs, file->path).name;
        renamed += file->path != NULL;
        if (!file->path) {
            kf_file_free(file, findings->setup_count);
            *file = findings->files.items[--findings->files.count];
        }
    }
    return renamed;
}

static int compare_files(const void *left, const void *right) {
    const kf_file *a = left;
    const kf_file *b = right;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    const int by_path = strcmp(a->path, b->path);
    return by_path ? by_path : (a->serial > b->serial) - (a->serial < b->serial);
}

static void sort_files(kf_harvest *findings) {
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

void kf_harvest_deliver(kf_harvest *findings, kf_survey *survey) {
    sort_files(findings);
    const kf_files found = findings->files;
    findings->files = (kf_files){0};
    survey->files = (kf_files){found.items, 0, found.capacity};
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].compat.cuda)
            KF_APPEND(&survey->pool, survey->compat_drivers, found.items[i]);
        else
            survey->files.items[survey->files.count++] = found.items[i];
    survey->images = findings->images;
    if (survey->images.count)
        qsort(survey->images.items, survey->images.count, sizeof *survey->images.items, kf_compare_strings);
    kf_assign_packages(survey, findings->records.items, findings->records.count);
    kf_pool_merge(&survey->pool, &findings->pool);
}

void kf_harvest_free(kf_harvest *findings) {
    for (size_t i = 0; i < findings->files.count; i++)
        kf_file_free(&findings->files.items[i], findings->setup_count);
    free(findings->files.items);
    kf_pool_free(&findings->pool);
}
