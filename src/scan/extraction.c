#include "scan/extraction.h"

#include "formats/binary.h"
#include "scan/scan.h"
#include "support/names.h"
#include "target/target.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAGED_PATH_SIZE = PATH_MAX + 48, LONGEST_STEM = 160 };

typedef struct staging {
    kf_extraction *extraction;
    void *stems; /* a tsearch tree of those in use */
} staging;

static kf_status cannot_write(const char *path, kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "cannot write to %s: %s", path, strerror(errno));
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

static const char *staged_path(const kf_extraction *extraction, const kf_file *file, size_t image,
                               char path[STAGED_PATH_SIZE]) {
    snprintf(path, STAGED_PATH_SIZE, "%s/%zu-%zu", extraction->hidden_path, file->serial, image);
    return path;
}

static kf_status write_file(const staging *stage, const char *path, const uint8_t *bytes, size_t size,
                            kf_error *error) {
    pthread_mutex_lock(&stage->extraction->lock);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    pthread_mutex_unlock(&stage->extraction->lock);
    if (descriptor < 0)
        return cannot_write(stage->extraction->folder, error);
    size_t done = 0;
    for (ssize_t more; done < size && (more = write(descriptor, bytes + done, size - done)) > 0;)
        done += (size_t)more;
    return close(descriptor) == 0 && done == size ? KF_OK : cannot_write(stage->extraction->folder, error);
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
    uint8_t *bytes = malloc((size_t)image->size + 1);
    kf_status status =
        bytes ? kf_binary_read_image(from->binary, index, bytes, error) : KF_FAIL_MEMORY(error);
    char path[STAGED_PATH_SIZE];
    if (status == KF_OK) {
        const bool is_text = image->target.kind == KF_CODE_PTX && !image->opaque;
        const size_t size = is_text ? strnlen((const char *)bytes, (size_t)image->size) : (size_t)image->size;
        status = write_file(from->stage, staged_path(from->stage->extraction, from->file, index, path), bytes,
                            size, error);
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

static int compare_stems(const void *a, const void *b) {
    return strcmp(a, b);
}

/* The file's name, and its number in the survey if another file has that name. */
static kf_status choose_stem(staging *stage, const kf_file *file, kf_text *stem, kf_error *error) {
    add_safe(stem, strcmp(file->path, "-") == 0 ? "stdin" : kf_file_name(file->path));
    if (tfind(kf_text_string(stem), &stage->stems, compare_stems))
        kf_text_add(stem, "~%zu", (size_t)(file - stage->extraction->survey.files.items) + 1);
    char *kept = stem->failed ? NULL : strdup(kf_text_string(stem));
    if (kept && tsearch(kept, &stage->stems, compare_stems))
        return KF_OK;
    free(kept);
    return KF_FAIL_MEMORY(error);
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
    image.path = name.failed ? NULL : kf_join_path(extraction->folder, kf_text_string(&name));
    kf_text_free(&name);
    char staged[STAGED_PATH_SIZE];
    staged_path(extraction, image.source, (size_t)(image.about - image.source->contents.images.items),
                staged);
    kf_status status = image.path && KF_RESERVE(extraction->written, extraction->written.count + 1)
                           ? KF_OK
                           : KF_FAIL_MEMORY(error);
    /* A link of that name is replaced, not followed. */
    if (status == KF_OK && rename(staged, image.path) != 0)
        status = cannot_write(image.path, error);
    if (status == KF_OK)
        extraction->written.items[extraction->written.count++] = image;
    else
        free(image.path);
    return status;
}

static kf_status publish_file(staging *stage, const kf_file *file, kf_error *error) {
    kf_text stem = {0};
    kf_status status = choose_stem(stage, file, &stem, error);
    for (size_t m = 0; m < file->contents.modules.count; m++) {
        const kf_module *module = &file->contents.modules.items[m];
        for (size_t i = 0; status == KF_OK && i < module->image_count; i++) {
            const kf_image *image = &kf_module_images(&file->contents, module)[i];
            if (!is_wanted(stage->extraction, image->target))
                continue;
            if (is_scrambled(image))
                stage->extraction->scrambled++;
            else
                status = publish_image(stage, kf_text_string(&stem), (kf_extracted){NULL, file, m, i, image},
                                       error);
        }
    }
    kf_text_free(&stem);
    return status;
}

static kf_status make_folders(char *path, kf_error *error) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot_write(path, error);
        *slash = '/';
    }
    return KF_OK;
}

static kf_status make_hidden_folder(kf_extraction *extraction, kf_error *error) {
    char *path = extraction->hidden_path = kf_join_path(extraction->folder, ".kernfit-XXXXXX");
    KF_TRY(path ? make_folders(path, error) : KF_FAIL_MEMORY(error));
    if (!mkdtemp(path))
        return cannot_write(extraction->folder, error);
    extraction->hidden = opendir(path);
    if (extraction->hidden)
        return KF_OK;
    const kf_status status = cannot_write(extraction->folder, error);
    rmdir(path);
    return status;
}

static void remove_hidden_folder(kf_extraction *extraction) {
    if (!extraction->hidden)
        return;
    rewinddir(extraction->hidden);
    for (const struct dirent *left; (left = readdir(extraction->hidden));) {
        char path[STAGED_PATH_SIZE];
        snprintf(path, sizeof path, "%s/%.47s", extraction->hidden_path, left->d_name);
        if (*left->d_name != '.')
            unlink(path);
    }
    closedir(extraction->hidden);
    extraction->hidden = NULL;
    rmdir(extraction->hidden_path);
}

kf_status kf_extract(const kf_inputs *inputs, kf_extraction *extraction, kf_error *error) {
    staging stage = {extraction, NULL};
    kf_survey *survey = &extraction->survey;
    pthread_mutex_lock(&extraction->lock);
    kf_status status = make_hidden_folder(extraction, error);
    pthread_mutex_unlock(&extraction->lock);
    if (status == KF_OK)
        status = kf_scan(inputs, (kf_handler){.handle = stage_binary, .context = &stage}, survey, error);
    pthread_mutex_lock(&extraction->lock);
    for (size_t i = 0; status == KF_OK && i < survey->files.count; i++)
        status = publish_file(&stage, &survey->files.items[i], error);
    remove_hidden_folder(extraction);
    pthread_mutex_unlock(&extraction->lock);
    tdestroy(stage.stems, free);
    return status;
}

void kf_extraction_abandon(kf_extraction *extraction) {
    pthread_mutex_lock(&extraction->lock);
    remove_hidden_folder(extraction);
}

void kf_extraction_free(kf_extraction *extraction) {
    for (size_t i = 0; i < extraction->written.count; i++)
        free(extraction->written.items[i].path);
    free(extraction->written.items);
    free(extraction->targets.items);
    free(extraction->hidden_path);
    kf_survey_free(&extraction->survey);
}
