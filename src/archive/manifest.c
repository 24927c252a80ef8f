#include "archive/manifest.h"

#include "base/limits.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Other JSON, such as a list of an image's contents, can be far larger than any manifest. */
#define MAX_MANIFEST_BYTES (4 * KF_MIB)

bool kf_is_manifest_name(const char *name) {
    return strcmp(name, "manifest.json") == 0 || strcmp(name, "index.json") == 0;
}

kf_status kf_manifests_add(kf_manifests *manifests, const char *name, kf_stream *member, kf_error *error) {
    char *text = kf_allocated(malloc(MAX_MANIFEST_BYTES));
    size_t size = 0;
    const kf_status status = kf_stream_read(member, text, MAX_MANIFEST_BYTES, &size, error);
    json_t *document = status == KF_OK ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    KF_TRY(status);
    if (!document)
        return KF_OK;
    if (!manifests->by_name)
        manifests->by_name = json_object();
    json_object_set_new_nocheck(manifests->by_name, name, document);
    manifests->bytes += size;
    return manifests->bytes > 4 * MAX_MANIFEST_BYTES
               ? KF_FAIL(error, KF_ERROR_LIMIT, "its manifests are past the limit of 16 MiB")
               : KF_OK;
}

static kf_status add_layer(kf_pool *pool, kf_words *names, const char *name, kf_error *error) {
    if (names->count >= KF_MAX_LAYERS)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d layers", KF_MAX_LAYERS);
    KF_APPEND(pool, *names, name);
    return KF_OK;
}

static void end_image(kf_pool *pool, kf_words *names) {
    if (names->count && names->items[names->count - 1])
        KF_APPEND(pool, *names, NULL);
}

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static const char *blob_of(kf_pool *pool, const json_t *descriptor) {
    const char *digest = text_of(json_object_get(descriptor, "digest"));
    const char *colon = strchr(digest, ':');
    return colon ? kf_compose(pool, "blobs/%.*s/%s", (int)(colon - digest), digest, colon + 1)
                 : kf_pool_join(pool, "blobs", digest);
}

/* An index may name images for other platforms, which are absent, and signatures, which have no tar. */
static kf_status list_oci(kf_pool *pool, json_t *documents, const json_t *document, kf_words *names,
                          int depth, kf_error *error) {
    const json_t *layers = json_object_get(document, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const char *type = text_of(json_object_get(json_array_get(layers, i), "mediaType"));
        if (!*type || strstr(type, "tar"))
            KF_TRY(add_layer(pool, names, blob_of(pool, json_array_get(layers, i)), error));
    }
    end_image(pool, names);
    const json_t *children = json_object_get(document, "manifests");
    for (size_t i = 0; depth < KF_MAX_NESTING && i < json_array_size(children); i++) {
        const char *name = blob_of(pool, json_array_get(children, i));
        /* Taken out, so that one that is named twice is listed once. */
        json_t *child = json_incref(json_object_get(documents, name));
        json_object_del(documents, name);
        const kf_status status = list_oci(pool, documents, child, names, depth + 1, error);
        json_decref(child);
        KF_TRY(status);
    }
    return KF_OK;
}

kf_status kf_manifests_list_layers(kf_pool *pool, const kf_manifests *manifests, kf_words *names,
                                   kf_error *error) {
    const json_t *images = json_object_get(manifests->by_name, "manifest.json");
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *layers = json_object_get(json_array_get(images, i), "Layers");
        for (size_t j = 0; j < json_array_size(layers); j++)
            KF_TRY(add_layer(pool, names, kf_member_name(text_of(json_array_get(layers, j))), error));
        end_image(pool, names);
    }
    if (names->count)
        return KF_OK;
    return list_oci(pool, manifests->by_name, json_object_get(manifests->by_name, "index.json"), names, 0,
                    error);
}

void kf_manifests_free(kf_manifests *manifests) {
    json_decref(manifests->by_name);
}
