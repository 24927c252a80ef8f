#include "scan/extraction.h"

#include "formats/binary.h"
#include "scan/scan.h"
#include "support/map.h"
#include "support/memory.h"
#include "target/target.h"
#include "tree/staging.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAGED_PATH_SIZE = PATH_MAX + 48, LONGEST_STEM = 160 };

typedef struct staging {
    kf_extraction *extraction;
    kf_staged_folder hidden;
    kf_map stems; /* those in use */
} staging;

/* Names the place of a failure to write. */
static kf_status at_place(kf_status status, const char *path, kf_error *error) {
    if (status != KF_OK)
        kf_error_prefix(error, "%s", path);
    return status;
}

/* gfx90a stands for gfx90a:xnack+ too. */
static bool is_wanted(const kf_extraction *extraction, kf_target target) {
    const kf_target plain = {.kind = target.kind, .suffix = target.suffix, .arch = target.arch};
    for (size_t i = 0; i < extraction->targets.count; i++)
        if (kf_target_compare(extraction->targets.items[i], target) == 0 ||
            kf_target_compare(extraction->targets.items[i], plain) == 0)
            return true;
    return extraction->targets.count == 0;
}

static bool is_scrambled(const kf_image *image) {
    return image->opaque && image->compression != KF_COMPRESSION_NONE;
}

static const char *staged_path(const staging *stage, const kf_file *file, size_t image,
                               char path[STAGED_PATH_SIZE]) {
    snprintf(path, STAGED_PATH_SIZE, "%s/%zu-%zu", stage->hidden.path, file->serial, image);
    return path;
}

static kf_status write_file(const staging *stage, const char *path, const uint8_t *bytes, size_t size,
                            kf_error *error) {
    kf_staged_file file = {.path = path, .is_direct = true, .is_public = true};
    kf_status status = kf_staged_open(&file, error);
    if (status == KF_OK)
        status = kf_staged_append(&file, bytes, size, error);
    if (status == KF_OK)
        status = kf_staged_commit(&file, NULL, false, error);
    kf_staged_close(&file);
    return at_place(status, stage->extraction->folder, error);
}

typedef struct source {
    const staging *stage;
    const kf_binary *binary;
    const kf_file *file;
} source;

static kf_status stage_image(void *context, size_t index, kf_error *error) {
    const source *from = context;
    const kf_image *image = kf_binary_image(from->binary, index);
    if (!is_wanted(from->stage->extraction, image->target) || is_scrambled(image))
        return KF_OK;
    uint8_t *bytes = kf_allocated(malloc((size_t)image->size + 1));
    kf_status status = kf_binary_read_image(from->binary, index, bytes, error);
    char path[STAGED_PATH_SIZE];
    if (status == KF_OK) {
        const bool is_text = image->target.kind == KF_CODE_PTX && !image->opaque;
        const size_t size = is_text ? strnlen((const char *)bytes, (size_t)image->size) : (size_t)image->size;
        status =
            write_file(from->stage, staged_path(from->stage, from->file, index, path), bytes, size, error);
    }
    free(bytes);
    return status;
}

static kf_status stage_binary(const void *context, kf_workers *workers, kf_binary *binary, kf_file *file,
                              kf_error *error) {
    source from = {context, binary, file};
    KF_TRY(kf_for_each(workers, binary->contents.images.count, stage_image, &from, error));
    kf_binary_take_contents(binary, true, &file->contents);
    return KF_OK;
}

/* Only letters, digits and ._+- pass, and no name starts with a dot or a dash. */
static void add_safe(kf_text *name, const char *text) {
    for (size_t i = 0; text[i] && i < LONGEST_STEM; i++) {
        const bool safe = isalnum((unsigned char)text[i]) || (i && strchr(".+-", text[i]));
        kf_text_add_bytes(name, safe ? &text[i] : "_", 1);
    }
}

/* The file's name, and its number in the survey if another file has that name. */
static const char *choose_stem(staging *stage, const kf_file *file) {
    kf_pool *pool = &stage->extraction->pool;
    kf_text name = {0};
    add_safe(&name, strcmp(file->path, "-") == 0 ? "stdin" : kf_file_name(file->path));
    const char *stem = kf_pool_take(pool, &name);
    return kf_map_add(pool, &stage->stems, stem)
               ? stem
               : kf_compose(pool, "%s~%zu", stem, (size_t)(file - stage->extraction->survey.files.items) + 1);
}

static const char *extension_of(const kf_image *image) {
    switch (image->target.kind) {
    case KF_CODE_SASS: return "cubin";
    case KF_CODE_PTX: return "ptx";
    case KF_CODE_LTO: return "ltoir";
    case KF_CODE_BITCODE: return "bc";
    case KF_CODE_TILE: return "tilebc";
    case KF_CODE_SPIRV: return "spv";
    case KF_CODE_AMD: return image->opaque ? "bc" : "hsaco";
    default: return "bin";
    }
}

static kf_status publish_image(const staging *stage, const char *stem, kf_extracted image, kf_error *error) {
    kf_extraction *extraction = stage->extraction;
    char target[KF_TARGET_NAME_SIZE];
    kf_text name = {0};
    kf_text_add(&name, "%s.%zu.%zu.", stem, image.module, image.image);
    add_safe(&name, kf_target_name(image.about->target, target));
    kf_text_add(&name, ".%s", extension_of(image.about));
    image.path = kf_pool_join(&extraction->pool, extraction->folder, kf_text_string(&name));
    kf_text_free(&name);
    char staged[STAGED_PATH_SIZE];
    staged_path(stage, image.source, (size_t)(image.about - image.source->contents.images.items), staged);
    /* A link of that name is replaced, not followed. */
    KF_TRY(at_place(kf_publish(staged, image.path, NULL, error), image.path, error));
    KF_APPEND(&extraction->pool, extraction->written, image);
    return KF_OK;
}

static kf_status publish_file(staging *stage, const kf_file *file, kf_error *error) {
    const char *stem = choose_stem(stage, file);
    for (size_t m = 0; m < file->contents.modules.count; m++) {
        const kf_module *module = &file->contents.modules.items[m];
        for (size_t i = 0; i < module->image_count; i++) {
            const kf_image *image = &kf_module_images(&file->contents, module)[i];
            if (!is_wanted(stage->extraction, image->target))
                continue;
            if (is_scrambled(image))
                stage->extraction->scrambled++;
            else
                KF_TRY(publish_image(stage, stem, (kf_extracted){NULL, file, m, i, image}, error));
        }
    }
    return KF_OK;
}

static kf_status stage_and_publish(const kf_inputs *inputs, staging *stage, kf_error *error) {
    kf_extraction *extraction = stage->extraction;
    kf_survey *survey = &extraction->survey;
    const char *beside = kf_pool_join(&extraction->pool, extraction->folder, "images");
    KF_TRY(kf_make_folders(extraction->folder, error));
    KF_TRY(at_place(kf_staged_folder_open(&extraction->pool, beside, &stage->hidden, error),
                    extraction->folder, error));
    KF_TRY(kf_scan(inputs, (kf_handler){.handle = stage_binary, .context = stage}, survey, error));
    for (size_t i = 0; i < survey->files.count; i++)
        KF_TRY(publish_file(stage, &survey->files.items[i], error));
    return KF_OK;
}

kf_status kf_extract(const kf_inputs *inputs, kf_extraction *extraction, kf_error *error) {
    staging stage = {.extraction = extraction};
    const kf_status status = stage_and_publish(inputs, &stage, error);
    kf_staged_folder_close(&stage.hidden);
    return status;
}

void kf_extraction_free(kf_extraction *extraction) {
    kf_pool_free(&extraction->pool);
    kf_survey_free(&extraction->survey);
}
