#include "scan/layers.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

#define WHITEOUT ".wh."
#define OPAQUE_FOLDER ".wh..wh..opq"

typedef struct hard_link {
    char *target, *name; /* sorted by the first */
} hard_link;

struct kf_layer {
    char *name;
    char *same_as; /* the layer that this one is a link to; else NULL */
    bool unreadable;
    kf_findings findings;
    KF_ARRAY(char *) covered; /* paths that hide those below them; "folder/" hides only what is in it */
    size_t covered_bytes;
    KF_ARRAY(hard_link) links;
};

bool kf_may_be_part_of_image(const char *name) {
    const char *slash = strchr(name, '/');
    if (!slash)
        return kf_is_manifest_name(name) || kf_pattern_matches("????????????????*.tar*", name);
    return strcmp(slash, "/layer.tar") == 0 || kf_pattern_matches("blobs/*/*", name);
}

static kf_status add_layer(kf_image_archive *image, const char *name, size_t setup_count, kf_layer **layer,
                           kf_error *error) {
    *layer = malloc(sizeof **layer);
    if (!*layer || !KF_PUSH(image->layers, *layer)) {
        free(*layer);
        return KF_FAIL_MEMORY(error);
    }
    **layer = (kf_layer){.name = strdup(name), .findings = KF_NO_FINDINGS(setup_count)};
    return (*layer)->name ? KF_OK : KF_FAIL_MEMORY(error);
}

kf_status kf_image_archive_add(kf_image_archive *image, kf_scan_context place, const char *name,
                               kf_stream *member, kf_error *error) {
    KF_TRY(kf_stream_peek(member, error));
    if (kf_may_be_manifest(member))
        return kf_manifests_add(&image->manifests, name, member, error);
    KF_TRY(add_layer(image, name, place.findings->setup_count, &place.layer, error));
    place.findings = &place.layer->findings;
    return kf_visit_member(&place, name, member, error);
}

kf_status kf_image_archive_link(kf_image_archive *image, const char *name, const char *target,
                                kf_error *error) {
    if (!kf_may_be_part_of_image(name))
        return KF_OK;
    kf_layer *layer;
    KF_TRY(add_layer(image, name, 0, &layer, error));
    layer->same_as = strdup(kf_member_name(strncmp(target, "../", 3) == 0 ? target + 3 : target));
    return layer->same_as ? KF_OK : KF_FAIL_MEMORY(error);
}

void kf_layer_note_unreadable(kf_layer *layer) {
    layer->unreadable = true;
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
    const hard_link link = {strdup(kf_member_name(linked_to)), covered};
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

/* All images' layers in one list, bottom first, with a NULL after each image. */
typedef KF_ARRAY(const kf_layer *) stacks;

static bool shows_through(const stacks *images, const kf_layer *layer, const char *path) {
    bool visible = false;
    for (size_t i = 0; i < images->count; i++) {
        const kf_layer *above = images->items[i];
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

/* The name under which a member of `layer` is in a finished image; NULL when it is in none. */
static const char *surviving_name(const stacks *images, const kf_layer *layer, const char *path) {
    if (shows_through(images, layer, path))
        return path;
    for (size_t i = first_link_to(layer, path);
         i < layer->links.count && strcmp(layer->links.items[i].target, path) == 0; i++)
        if (shows_through(images, layer, layer->links.items[i].name))
            return layer->links.items[i].name;
    return NULL;
}

/* Gives `*path` its name in the image, or frees it if it is hidden. */
static kf_status settle(const stacks *images, size_t image_count, const kf_layer *layer, const char *archive,
                        char **path, kf_error *error) {
    const size_t prefix = strlen(archive) + 1 + strlen(layer->name);
    if (image_count == 0 || strlen(*path) <= prefix) /* damage to the layer itself always counts */
        return KF_OK;
    const char *name = surviving_name(images, layer, *path + prefix + 1);
    kf_text settled = {0};
    /* Several images may each have their own file of one name. */
    kf_text_add(&settled, "%.*s/%s", (int)(image_count > 1 ? prefix : strlen(archive)), *path,
                name ? name : "");
    free(*path);
    *path = name ? kf_text_take(&settled) : NULL;
    kf_text_free(&settled);
    return *path || !name ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status merge(const stacks *images, size_t image_count, kf_layer *layer,
                       const kf_scan_context *place, kf_error *error) {
    for (size_t i = 0; i < layer->findings.files.count; i++) {
        kf_file *file = &layer->findings.files.items[i];
        KF_TRY(settle(images, image_count, layer, place->path, &file->path, error));
        if (file->path)
            KF_TRY(kf_findings_add_file(place->findings, file, error));
    }
    for (size_t i = 0; i < layer->findings.records.count; i++) {
        kf_record *record = &layer->findings.records.items[i];
        KF_TRY(settle(images, image_count, layer, place->path, &record->path, error));
        if (record->path)
            KF_TRY(kf_findings_add_record(place->findings, record, error));
    }
    return KF_OK;
}

static const kf_layer *find_layer(const kf_image_archive *image, const char *name) {
    for (size_t i = 0; i < image->layers.count; i++)
        if (strcmp(image->layers.items[i]->name, name) == 0)
            return image->layers.items[i];
    return NULL;
}

static kf_status stack_layers(const kf_image_archive *image, const kf_layer_names *names,
                              const kf_scan_context *place, stacks *images, kf_error *error) {
    for (size_t i = 0; names->items && i < names->count; i++) {
        const char *name = names->items[i];
        const kf_layer *layer = name ? find_layer(image, name) : NULL;
        if (layer && layer->same_as)
            layer = find_layer(image, layer->same_as);
        kf_error lack;
        if (name && !layer) {
            kf_error_set(&lack, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its layer %s", name);
            KF_TRY(kf_scan_report(place, lack.message, error));
        } else if (layer && layer->unreadable) {
            kf_error_set(&lack, KF_ERROR_UNSUPPORTED,
                         "its layer %s is encrypted, or in no format that kernfit reads", name);
            KF_TRY(kf_scan_report(place, lack.message, error));
        } else if (!KF_PUSH(*images, layer)) {
            return KF_FAIL_MEMORY(error);
        }
    }
    return KF_OK;
}

static void free_layer(kf_layer *layer) {
    for (size_t i = 0; i < layer->covered.count; i++)
        free(layer->covered.items[i]);
    for (size_t i = 0; i < layer->links.count; i++)
        free(layer->links.items[i].target);
    free(layer->covered.items);
    free(layer->links.items);
    kf_findings_free(&layer->findings);
    free(layer->same_as);
    free(layer->name);
    free(layer);
}

kf_status kf_image_archive_finish(kf_image_archive *image, const kf_scan_context *place, kf_error *error) {
    kf_layer_names names = {0};
    stacks images = {0};
    kf_status status = KF_OK;
    for (size_t i = 0; i < image->layers.count; i++) {
        kf_layer *layer = image->layers.items[i];
        if (!layer->name)
            status = KF_FAIL_MEMORY(error);
        if (layer->covered.count)
            qsort(layer->covered.items, layer->covered.count, sizeof(char *), kf_compare_strings);
        if (layer->links.count)
            qsort(layer->links.items, layer->links.count, sizeof(hard_link), kf_compare_strings);
    }
    if (status == KF_OK)
        status = kf_manifests_list_layers(&image->manifests, &names, error);
    if (status == KF_OK)
        status = stack_layers(image, &names, place, &images, error);
    size_t image_count = 0;
    for (size_t i = 0; i < images.count; i++)
        image_count += !images.items[i];
    for (size_t i = 0; status == KF_OK && i < image->layers.count; i++)
        status = merge(&images, image_count, image->layers.items[i], place, error);
    for (size_t i = 0; i < image->layers.count; i++)
        free_layer(image->layers.items[i]);
    for (size_t i = 0; i < names.count; i++)
        free(names.items[i]);
    free(names.items);
    free(images.items);
    free(image->layers.items);
    kf_manifests_free(&image->manifests);
    return status;
}
