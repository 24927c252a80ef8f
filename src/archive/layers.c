#include "archive/layers.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

#define WHITEOUT ".wh."
#define OPAQUE_FOLDER ".wh..wh..opq"

bool kf_may_be_part_of_image(const char *name) {
    const char *slash = strchr(name, '/');
    if (!slash)
        return kf_is_manifest_name(name) || kf_pattern_matches("????????????????*.tar*", name);
    return strcmp(slash, "/layer.tar") == 0 || kf_pattern_matches("blobs/*/*", name);
}

kf_status kf_image_archive_add_layer(kf_image_archive *image, const char *name, kf_layer **layer,
                                     kf_error *error) {
    *layer = calloc(1, sizeof **layer);
    if (!*layer || !KF_PUSH(image->layers, *layer)) {
        free(*layer);
        return KF_FAIL_MEMORY(error);
    }
    (*layer)->name = strdup(name);
    return (*layer)->name ? KF_OK : KF_FAIL_MEMORY(error);
}

kf_status kf_image_archive_link(kf_image_archive *image, const char *name, const char *target,
                                kf_error *error) {
    if (!kf_may_be_part_of_image(name))
        return KF_OK;
    kf_layer *layer;
    KF_TRY(kf_image_archive_add_layer(image, name, &layer, error));
    layer->same_as = strdup(kf_member_name(strncmp(target, "../", 3) == 0 ? target + 3 : target));
    return layer->same_as ? KF_OK : KF_FAIL_MEMORY(error);
}

kf_status kf_layer_note(kf_layer *layer, const char *name, const char *linked_to, kf_error *error) {
    const char *file = kf_file_name(name);
    const char *hidden = strncmp(file, WHITEOUT, strlen(WHITEOUT)) == 0 ? file + strlen(WHITEOUT) : file;
    kf_text path = {0};
    kf_text_add(&path, "%.*s%s", (int)(file - name), name, strcmp(file, OPAQUE_FOLDER) == 0 ? "" : hidden);
    layer->covered_bytes += path.size + (linked_to ? strlen(linked_to) : 0);
    char *covered = kf_text_take(&path);
    if (!covered || !KF_PUSH(layer->covered, covered)) {
        free(covered);
        return KF_FAIL_MEMORY(error);
    }
    if (layer->covered_bytes > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "the names in a layer are past the limit for one table");
    if (!linked_to)
        return KF_OK;
    const kf_hard_link link = {strdup(kf_member_name(linked_to)), covered};
    if (link.target && KF_PUSH(layer->links, link))
        return KF_OK;
    free(link.target);
    return KF_FAIL_MEMORY(error);
}

static bool covers(const kf_layer *layer, const char *path) {
    char part[KF_MAX_MEMBER_NAME];
    const char *key = part;
    for (size_t size = 0; layer->covered.count && size < sizeof part; size++) {
        part[size] = '\0';
        const bool at_boundary = size == 0 || path[size - 1] == '/' || path[size] == '/' || !path[size];
        if (at_boundary &&
            bsearch(&key, layer->covered.items, layer->covered.count, sizeof key, kf_compare_strings))
            return true;
        if (!path[size])
            break;
        part[size] = path[size];
    }
    return false;
}

static bool shows_through(const kf_image_archive *image, const kf_layer *layer, const char *path) {
    bool visible = false;
    for (size_t i = 0; i < image->stacks.count; i++) {
        const kf_layer *above = image->stacks.items[i];
        if (!above && visible)
            return true;
        visible = above == layer || (visible && !covers(above, path));
    }
    return false;
}

static size_t first_link_to(const kf_layer *layer, const char *path) {
    size_t low = 0;
    for (size_t high = layer->links.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(layer->links.items[middle].target, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *kf_image_archive_name_of(const kf_image_archive *image, const kf_layer *layer, const char *path) {
    if (shows_through(image, layer, path))
        return path;
    for (size_t i = first_link_to(layer, path);
         i < layer->links.count && strcmp(layer->links.items[i].target, path) == 0; i++)
        if (shows_through(image, layer, layer->links.items[i].name))
            return layer->links.items[i].name;
    return NULL;
}

static const kf_layer *find_layer(const kf_image_archive *image, const char *name) {
    for (size_t i = 0; i < image->layers.count; i++)
        if (strcmp(image->layers.items[i]->name, name) == 0)
            return image->layers.items[i];
    return NULL;
}

static kf_status stack_layer(kf_image_archive *image, const char *name, kf_error *lack, kf_error *error) {
    const kf_layer *layer = name ? find_layer(image, name) : NULL;
    if (layer && layer->same_as)
        layer = find_layer(image, layer->same_as);
    image->image_count += !name;
    if (!name || (layer && !layer->unreadable))
        return KF_PUSH(image->stacks, layer) ? KF_OK : KF_FAIL_MEMORY(error);
    if (lack->status == KF_OK && layer)
        kf_error_set(lack, KF_ERROR_UNSUPPORTED,
                     "its layer %s is encrypted, or in no format that kernfit reads", name);
    else if (lack->status == KF_OK)
        kf_error_set(lack, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its layer %s", name);
    return KF_OK;
}

kf_status kf_image_archive_stack(kf_image_archive *image, kf_error *lack, kf_error *error) {
    lack->status = KF_OK;
    for (size_t i = 0; i < image->layers.count; i++) {
        kf_layer *layer = image->layers.items[i];
        if (!layer->name)
            return KF_FAIL_MEMORY(error);
        if (layer->covered.count)
            qsort(layer->covered.items, layer->covered.count, sizeof(char *), kf_compare_strings);
        if (layer->links.count)
            qsort(layer->links.items, layer->links.count, sizeof(kf_hard_link), kf_compare_strings);
    }
    kf_layer_names names = {0};
    kf_status status = kf_manifests_list_layers(&image->manifests, &names, error);
    for (size_t i = 0; i < names.count; i++) {
        if (status == KF_OK)
            status = stack_layer(image, names.items[i], lack, error);
        free(names.items[i]);
    }
    free(names.items);
    return status;
}

static void free_layer(kf_layer *layer) {
    for (size_t i = 0; i < layer->covered.count; i++)
        free(layer->covered.items[i]);
    for (size_t i = 0; i < layer->links.count; i++)
        free(layer->links.items[i].target);
    free(layer->covered.items);
    free(layer->links.items);
    free(layer->same_as);
    free(layer->name);
    free(layer);
}

void kf_image_archive_free(kf_image_archive *image) {
    for (size_t i = 0; i < image->layers.count; i++)
        free_layer(image->layers.items[i]);
    free((void *)image->stacks.items);
    free(image->layers.items);
    kf_manifests_free(&image->manifests);
}
