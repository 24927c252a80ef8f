#include "report/survey.h"

json_t *kf_json_words(const kf_words *words) {
    json_t *list = json_array();
    for (size_t i = 0; i < words->count; i++)
        kf_json_append(list, kf_json_text(words->items[i]));
    return list;
}

json_t *kf_json_package(const kf_file *file) {
    return kf_json_text(file->package ? file->package->label : NULL);
}

void kf_json_add_survey(json_t *report, const kf_survey *survey) {
    json_t *errors = json_array();
    json_t *notes = json_array();
    json_t *missing = json_array();
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->error)
            kf_json_append(errors, json_pack("{so so}", "path", kf_json_text(file->path), "message",
                                             kf_json_text(file->error)));
    }
    for (size_t i = 0; i < survey->notes.count; i++)
        kf_json_append(notes, kf_json_text(survey->notes.items[i]));
    for (size_t i = 0; i < survey->missing_libraries.count; i++) {
        const kf_missing_library *library = &survey->missing_libraries.items[i];
        kf_json_append(missing, json_pack("{so so so*}", "name", kf_json_text(library->name), "needed_by",
                                          kf_json_text(library->needed_by), "symbol",
                                          library->symbol ? kf_json_text(library->symbol) : NULL));
    }
    kf_json_set(report, "errors", errors);
    kf_json_set(report, "notes", notes);
    kf_json_set(report, "missing_libraries", missing);
}
