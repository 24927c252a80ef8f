#include "archive/layers.h"

#include "base/limits.h"
#include "base/pattern.h"

#include <stdlib.h>
#include <string.h>

#define WHITEOUT ".wh."
#define OPAQUE_FOLDER ".wh..wh..opq"

bool kf_may_be_layer(const char *name) {
    const char *slash = strchr(name, '/');
    if (!slash)
        return kf_is_manifest_name(name) || kf_pattern_matches("????????????????*.tar*", name);
    return strcmp(slash, "/layer.tar") == 0 || kf_pattern_matches("blobs/*/*", name);
}

kf_layer *kf_image_archive_add_layer(kf_image_archive *image, const char *name) {
    kf_layer *layer = kf_pool_allocate(&image->pool, sizeof *layer);
    layer->pool = &image->pool;
    layer->name = kf_pool_string(&image->pool, name);
    KF_APPEND(&image->pool, image->layers, layer);
    return layer;
}

void kf_image_archive_link(kf_image_archive *image, const char *name, const char *target) {
    if (kf_may_be_layer(name))
        kf_image_archive_add_layer(image, name)->same_as = kf_pool_string(
            &image->pool, kf_member_name(strncmp(target, "../", 3) == 0 ? target + 3 : target));
}

kf_status kf_layer_note(kf_layer *layer, const char *name, const char *linked_to, kf_error *error) {
    const char *file = kf_file_name(name);
    const char *hidden = strncmp(file, WHITEOUT, strlen(WHITEOUT)) == 0 ? file + strlen(WHITEOUT) : file;
    const char *covered = kf_compose(layer->pool, "%.*s%s", (int)(file - name), name,
                                     strcmp(file, OPAQUE_FOLDER) == 0 ? "" : hidden);
    layer->covered_bytes += strlen(covered) + (linked_to ? strlen(linked_to) : 0);
    KF_APPEND(layer->pool, layer->covered, covered);
    if (layer->covered_bytes > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "the names in a layer are past the limit for one table");
    if (linked_to)
        KF_APPEND(layer->pool, layer->links,
                  (kf_hard_link){kf_pool_string(layer->pool, kf_member_name(linked_to)), covered});
    return KF_OK;
}

/* In a sorted array of structures that each start with a string, the first whose string is not before `name`.
 */
static size_t first_with_name(const void *items, size_t count, size_t item_size, const char *name) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (kf_compare_strings((const char *)items + middle * item_size, (const void *)&name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t top_height(const kf_layer *layer) {
    return layer->places.items[layer->places.count - 1].height;
}

static int compare_covers(const void *left, const void *right) {
    const kf_cover *a = left;
    const kf_cover *b = right;
    const int order = strcmp(a->path, b->path);
    return order ? order : KF_COMPARE(top_height(b->layer), top_height(a->layer));
}

static bool lies_above(const kf_layer *layer, kf_layer_place place) {
    for (size_t i = layer->places.count; i-- && layer->places.items[i].height > place.height;)
        if (layer->places.items[i].image == place.image)
            return true;
    return false;
}

static bool is_covered(const kf_image_archive *image, kf_layer_place place, const char *path) {
    const kf_cover *covers = image->covers.items;
    for (size_t i = first_with_name(covers, image->covers.count, sizeof *covers, path);
         i < image->covers.count && top_height(covers[i].layer) > place.height &&
         strcmp(covers[i].path, path) == 0;
         i++)
        if (lies_above(covers[i].layer, place))
            return true;
    return false;
}

/* Whether a higher layer replaces or deletes the path, or a folder on the way to it. */
static bool is_hidden(const kf_image_archive *image, kf_layer_place place, const char *path) {
    char part[KF_MAX_MEMBER_NAME];
    for (size_t size = 0; size < sizeof part; size++) {
        part[size] = '\0';
        const bool at_boundary = size == 0 || path[size - 1] == '/' || path[size] == '/' || !path[size];
        if (at_boundary && is_covered(image, place, part))
            return true;
        if (!path[size])
            break;
        part[size] = path[size];
    }
    return false;
}

static bool shows_through(const kf_image_archive *image, const kf_layer *layer, const char *path) {
    for (size_t i = layer->places.count; i--;)
        if (!is_hidden(image, layer->places.items[i], path))
            return true;
    return false;
}

const char *kf_image_archive_name_of(const kf_image_archive *image, const kf_layer *layer, const char *path) {
    if (shows_through(image, layer, path))
        return path;
    for (size_t i = first_with_name(layer->links.items, layer->links.count, sizeof(kf_hard_link), path);
         i < layer->links.count && strcmp(layer->links.items[i].target, path) == 0; i++)
        if (shows_through(image, layer, layer->links.items[i].name))
            return layer->links.items[i].name;
    return NULL;
}

static int compare_layers(const void *left, const void *right) {
    const kf_layer *a = *(kf_layer *const *)left;
    const kf_layer *b = *(kf_layer *const *)right;
    return strcmp(a->name, b->name);
}

static kf_layer *find_layer(const kf_image_archive *image, const char *name) {
    const kf_layer *key = &(kf_layer){.name = name};
    kf_layer *const *found =
        image->layers.count
            ? (kf_layer *const *)bsearch((const void *)&key, (const void *)image->layers.items,
                                         image->layers.count, sizeof(kf_layer *), compare_layers)
            : NULL;
    return found ? *found : NULL;
}

static void stack_layer(kf_image_archive *image, const char *name, size_t height, kf_error *lack) {
    if (!name) {
        image->image_count++;
        return;
    }
    kf_layer *layer = find_layer(image, name);
    if (layer && layer->same_as)
        layer = find_layer(image, layer->same_as);
    const kf_layer_place place = {image->image_count, height};
    if (layer && !layer->unreadable)
        KF_APPEND(&image->pool, layer->places, place);
    else if (lack->status == KF_OK && layer)
        kf_error_set(lack, KF_ERROR_UNSUPPORTED,
                     "its layer %s is encrypted, or in no format that kernfit reads", name);
    else if (lack->status == KF_OK)
        kf_error_set(lack, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its layer %s", name);
}

/* The lowest layer of all hides nothing, and it often has most of the names. */
static void list_covers(kf_image_archive *image) {
    for (size_t i = 0; i < image->layers.count; i++) {
        const kf_layer *layer = image->layers.items[i];
        for (size_t c = 0; layer->places.count && top_height(layer) && c < layer->covered.count; c++)
            KF_HEAP_APPEND(image->covers, (kf_cover){layer->covered.items[c], layer});
    }
    if (image->covers.count)
        qsort(image->covers.items, image->covers.count, sizeof(kf_cover), compare_covers);
}

kf_status kf_image_archive_stack(kf_image_archive *image, kf_error *lack, kf_error *error) {
    lack->status = KF_OK;
    for (size_t i = 0; i < image->layers.count; i++) {
        kf_layer *layer = image->layers.items[i];
        if (layer->links.count)
            qsort(layer->links.items, layer->links.count, sizeof(kf_hard_link), kf_compare_strings);
    }
    if (image->layers.count)
        qsort((void *)image->layers.items, image->layers.count, sizeof(kf_layer *), compare_layers);
    kf_words names = {0};
    KF_TRY(kf_manifests_list_layers(&image->pool, &image->manifests, &names, error));
    for (size_t i = 0; i < names.count; i++)
        stack_layer(image, names.items[i], i, lack);
    list_covers(image);
    return KF_OK;
}

void kf_image_archive_free(kf_image_archive *image) {
    free(image->covers.items);
    kf_pool_free(&image->pool);
    kf_manifests_free(&image->manifests);
}
