#include "report/extract.h"

#include "report/survey.h"

void kf_extract_write_json(kf_text *out, const kf_extraction *extraction) {
    json_t *files = json_array();
    for (size_t i = 0; i < extraction->written.count; i++) {
        const kf_extracted *file = &extraction->written.items[i];
        char target[KF_TARGET_NAME_SIZE];
        kf_json_append(files, json_pack("{so so sI sI ss}", "path", kf_json_text(file->path), "source",
                                        kf_json_text(file->source->path), "module", (json_int_t)file->module,
                                        "image", (json_int_t)file->image, "target",
                                        kf_target_name(file->about->target, target)));
    }
    json_t *root = json_pack("{si so sI}", "schema", KF_JSON_SCHEMA, "files", files, "scrambled_images",
                             (json_int_t)extraction->scrambled);
    kf_json_add_survey(root, &extraction->survey);
    kf_json_write(out, root, false);
}

void kf_extract_write_text(kf_text *out, const kf_extraction *extraction) {
    for (size_t i = 0; i < extraction->written.count; i++) {
        kf_text_add_printable(out, extraction->written.items[i].path);
        kf_text_add(out, "\n");
    }
}
