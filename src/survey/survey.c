#include "survey/survey.h"

#include <stdlib.h>

static void free_kernel_total(kf_kernel_total *total) {
    free(total->name);
    free(total->readable);
    free(total);
}

kf_status kf_survey_add_note(kf_survey *survey, kf_text *text, kf_error *error) {
    char *note = kf_text_take(text);
    if (note && KF_PUSH(survey->notes, note))
        return KF_OK;
    free(note);
    return KF_FAIL_MEMORY(error);
}

kf_status kf_survey_keep_text(kf_survey *survey, const kf_text *text, const char **kept, kf_error *error) {
    for (size_t i = survey->texts.count; !text->failed && i--;)
        if (strcmp(*kept = survey->texts.items[i], kf_text_string(text)) == 0)
            return KF_OK;
    char *copy = text->failed ? NULL : strdup(kf_text_string(text));
    if (copy && KF_PUSH(survey->texts, copy)) {
        *kept = copy;
        return KF_OK;
    }
    free(copy);
    return KF_FAIL_MEMORY(error);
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
    for (size_t i = 0; i < file->kernel_totals.count; i++)
        free_kernel_total(file->kernel_totals.items[i]);
    free(file->kernel_totals.items);
    free(file->kernels.items);
    free(file->targets.items);
    kf_contents_free(&file->contents);
    free(file->error);
    free(file->path);
    *file = (kf_file){0};
}

void kf_survey_free(kf_survey *survey) {
    for (size_t i = 0; i < survey->files.count; i++)
        kf_file_free(&survey->files.items[i], survey->setups.count);
    for (size_t i = 0; i < survey->notes.count; i++)
        free(survey->notes.items[i]);
    for (size_t i = 0; i < survey->texts.count; i++)
        free(survey->texts.items[i]);
    free(survey->texts.items);
    free(survey->files.items);
    for (size_t i = 0; i < survey->compat_drivers.count; i++)
        kf_file_free(&survey->compat_drivers.items[i], 0);
    free(survey->compat_drivers.items);
    free(survey->setups.items);
    kf_pool_free(&survey->pool);
    free(survey->notes.items);
    *survey = (kf_survey){0};
}
