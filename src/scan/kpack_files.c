#include "scan/visit.h"

#include "base/pattern.h"
#include "formats/kpack.h"
#include "target/target.h"

#include <stdlib.h>
#include <string.h>

static kf_status read_archive(const kf_tree *tree, const char *path, const char *binary, kf_contents *found,
                              kf_error *error) {
    kf_source source = {.descriptor = -1};
    kf_status status = kf_tree_open(tree, path, &source, error);
    if (status == KF_OK)
        status = kf_kpack_read(kf_range_of(&source), binary, found, error);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", kf_file_name(path));
    kf_source_close(&source);
    return status;
}

/* In a pattern, only the file's name may hold a star. */
static kf_status read_all(kf_pool *pool, kf_place binary, kf_kpack_reference reference, kf_contents *found,
                          kf_error *error) {
    const char *home = kf_pool_folder(pool, kf_tree_real_path(pool, binary.tree, binary.path));
    const kf_words patterns = kf_pool_split(pool, reference.patterns, "\n");
    for (size_t p = 0; p < patterns.count; p++) {
        const char *pattern = patterns.items[p];
        const char *folder =
            kf_pool_folder(pool, *pattern == '/' ? pattern : kf_pool_join(pool, home, pattern));
        kf_words names;
        kf_tree_list(pool, binary.tree, folder, &names);
        for (size_t i = 0; i < names.count; i++)
            if (kf_pattern_matches(kf_file_name(pattern), names.items[i]))
                KF_TRY(read_archive(binary.tree, kf_pool_join(pool, folder, names.items[i]), reference.binary,
                                    found, error));
    }
    return KF_OK;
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
    /* The archives' names need not follow the order of targets. */
    for (const kf_module *each = contents->modules.items;
         each < contents->modules.items + contents->modules.count; each++)
        if (each->format == KF_FORMAT_KPACK && each->image_count)
            qsort(&contents->images.items[each->first_image], each->image_count, sizeof(kf_image),
                  compare_targets);
    return KF_OK;
}

kf_status kf_add_kpack_modules(kf_binary *binary, kf_place place, kf_error *error) {
    kf_contents *contents = &binary->contents;
    if (!contents->kpack.binary ||
        contents->modules.items[contents->modules.count - 1].format != KF_FORMAT_KPACK)
        return KF_OK;
    kf_pool scratch = {0};
    kf_contents found = {0};
    kf_status status = read_all(&scratch, place, contents->kpack, &found, error);
    if (status == KF_OK && found.modules.count) {
        kf_binary_forget_summaries(binary);
        status = join_modules(&found, contents, error);
    }
    kf_contents_free(&found);
    kf_pool_free(&scratch);
    return status == KF_OK ? kf_binary_finish(binary, error) : status;
}
