#include "survey/survey.h"

#include <stdlib.h>

void kf_survey_add_note(kf_survey *survey, kf_text *text) {
    KF_APPEND(&survey->pool, survey->notes, kf_pool_take(&survey->pool, text));
}

const char *kf_survey_keep_text(kf_survey *survey, const kf_text *text) {
    const char *kept = kf_map_get(&survey->texts, kf_text_string(text));
    if (!kept) {
        kept = kf_pool_string(&survey->pool, kf_text_string(text));
        *kf_map_at(&survey->pool, &survey->texts, kept) = (void *)kept;
    }
    return kept;
}

size_t kf_survey_error_count(const kf_survey *survey) {
    size_t count = 0;
    for (size_t i = 0; i < survey->files.count; i++)
        count += survey->files.items[i].error != NULL;
    return count;
}

bool kf_file_has_vendor(const kf_file *file, kf_vendor vendor) {
    for (size_t i = 0; i < file->targets.count; i++)
        if (kf_target_vendor(file->targets.items[i].target) == vendor)
            return true;
    return false;
}

void kf_file_free_results(kf_file *file, size_t setup_count) {
    for (size_t i = 0; file->results && i < setup_count; i++)
        kf_result_free(file->results[i]);
    free(file->results);
    free(file->library_parts);
    free(file->rulings);
    file->results = NULL;
    file->library_parts = NULL;
    file->rulings = NULL;
}

void kf_file_free(kf_file *file, size_t setup_count) {
    kf_file_free_results(file, setup_count);
    kf_pool_free(&file->kernel_pool);
    free(file->kernels.items);
    free(file->targets.items);
    kf_contents_free(&file->contents);
    *file = (kf_file){0};
}

void kf_survey_free(kf_survey *survey) {
    for (size_t i = 0; i < survey->files.count; i++)
        kf_file_free(&survey->files.items[i], survey->setups.count);
    free(survey->files.items);
    kf_pool_free(&survey->pool);
    *survey = (kf_survey){0};
}
