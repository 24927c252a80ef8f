#include "scan/kpack_files.h"

#include "base/pattern.h"
#include "formats/kpack.h"
#include "support/names.h"
#include "target/target.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static kf_status read_archive(const char *folder, const char *name, const char *binary, kf_contents *found,
                              kf_error *error) {
    char *path = kf_join_path(folder, name);
    kf_source source = {.descriptor = -1};
    kf_status status = path ? kf_source_open(path, &source, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK)
        status = kf_kpack_read(kf_range_of(&source), binary, found, error);
    if (status != KF_OK && path)
        kf_error_prefix(error, "%s", name);
    kf_source_close(&source);
    free(path);
    return status;
}

/* Changes `pattern`, of which only the file's name may hold a star. */
static kf_status read_matches(char *pattern, const char *binary, kf_contents *found, kf_error *error) {
    char *name = strrchr(pattern, '/');
    *name++ = '\0';
    DIR *folder = opendir(pattern);
    if (!folder)
        return errno == ENOMEM ? KF_FAIL_MEMORY(error) : KF_OK;
    kf_status status = KF_OK;
    for (const struct dirent *entry; status == KF_OK && (entry = readdir(folder));)
        if (kf_pattern_matches(name, entry->d_name))
            status = read_archive(pattern, entry->d_name, binary, found, error);
    closedir(folder);
    return status;
}

static kf_status read_all(const char *real_path, kf_kpack_reference reference, kf_contents *found,
                          kf_error *error) {
    kf_status status = KF_OK;
    for (const char *line = reference.patterns; status == KF_OK && *line; line += *line == '\n') {
        const size_t size = strcspn(line, "\n");
        const size_t folder_size = *line == '/' ? 0 : (size_t)(kf_file_name(real_path) - real_path);
        kf_text pattern = {0};
        kf_text_add(&pattern, "%.*s%.*s", (int)folder_size, real_path, (int)size, line);
        status = pattern.failed ? KF_FAIL_MEMORY(error)
                                : read_matches(pattern.data, reference.binary, found, error);
        kf_text_free(&pattern);
        line += size;
    }
    return status;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const kf_module *)a)->section, ((const kf_module *)b)->section);
}

static int compare_targets(const void *a, const void *b) {
    return kf_target_compare(((const kf_image *)a)->target, ((const kf_image *)b)->target);
}

/* Each archive has a part of the same modules. They take the place of the one that stood for them. */
static kf_status join_modules(kf_contents *found, kf_contents *contents, kf_error *error) {
    const kf_module model = contents->modules.items[contents->modules.count - 1];
    kf_module *parts = found->modules.items;
    qsort(parts, found->modules.count, sizeof *parts, compare_keys);
    kf_contents_drop_module(contents);
    for (size_t i = 0; i < found->modules.count; i++) {
        if (i == 0 || compare_keys(&parts[i - 1], &parts[i]) != 0)
            KF_TRY(kf_contents_add_module(contents, model, error));
        for (size_t j = 0; j < parts[i].image_count; j++) {
            const kf_image image = {.target = kf_module_images(found, &parts[i])[j].target,
                                    .offset = model.offset,
                                    .opaque = true};
            KF_TRY(kf_contents_add_image(contents, image, error));
        }
    }
    /* A folder lists its files in any order. */
    for (const kf_module *each = contents->modules.items;
         each < contents->modules.items + contents->modules.count; each++)
        if (each->format == KF_FORMAT_KPACK && each->image_count)
            qsort(&contents->images.items[each->first_image], each->image_count, sizeof(kf_image),
                  compare_targets);
    return KF_OK;
}

kf_status kf_add_kpack_modules(kf_binary *binary, const char *path, kf_error *error) {
    kf_contents *contents = &binary->contents;
    if (!contents->kpack.binary ||
        contents->modules.items[contents->modules.count - 1].format != KF_FORMAT_KPACK)
        return KF_OK;
    char *real_path = realpath(path, NULL);
    if (!real_path)
        return errno == ENOMEM ? KF_FAIL_MEMORY(error) : KF_OK;
    kf_contents found = {0};
    kf_status status = read_all(real_path, contents->kpack, &found, error);
    if (status == KF_OK && found.modules.count) {
        kf_binary_forget_summaries(binary);
        status = join_modules(&found, contents, error);
    }
    kf_contents_free(&found);
    free(real_path);
    return status == KF_OK ? kf_binary_finish(binary, error) : status;
}
