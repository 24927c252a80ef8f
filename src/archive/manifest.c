#include "archive/manifest.h"

#include "base/limits.h"
#include "support/names.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Other JSON, such as a list of an image's contents, can be far larger than any manifest. */
#define MAX_MANIFEST_BYTES (4 * KF_MIB)

bool kf_is_manifest_name(const char *name) {
    return strcmp(name, "manifest.json") == 0 || strcmp(name, "index.json") == 0;
}

kf_status kf_manifests_add(kf_manifests *manifests, const char *name, kf_stream *member, kf_error *error) {
    char *text = malloc(MAX_MANIFEST_BYTES);
    size_t size = 0;
    const kf_status status =
        text ? kf_stream_read(member, text, MAX_MANIFEST_BYTES, &size, error) : KF_FAIL_MEMORY(error);
    /* jansson does not name the cause when it runs out of memory. */
    json_error_t why = {0};
    json_t *document = status == KF_OK ? json_loadb(text, size, 0, &why) : NULL;
    free(text);
    KF_TRY(status);
    if (!document)
        return why.text[0] && json_error_code(&why) != json_error_out_of_memory ? KF_OK
                                                                                : KF_FAIL_MEMORY(error);
    if (!manifests->by_name)
        manifests->by_name = json_object();
    if (json_object_set_new_nocheck(manifests->by_name, name, document) != 0)
        return KF_FAIL_MEMORY(error);
    manifests->bytes += size;
    return manifests->bytes > 4 * MAX_MANIFEST_BYTES
               ? KF_FAIL(error, KF_ERROR_LIMIT, "its manifests are past the limit of 16 MiB")
               : KF_OK;
}

/* Takes `name` over. */
static kf_status add_layer(kf_layer_names *names, char *name, kf_error *error) {
    if (name && names->count < KF_MAX_LAYERS && KF_PUSH(*names, name))
        return KF_OK;
    free(name);
    return names->count < KF_MAX_LAYERS
               ? KF_FAIL_MEMORY(error)
               : KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d layers", KF_MAX_LAYERS);
}

static kf_status end_image(kf_layer_names *names, kf_error *error) {
    const bool has_layers = names->count && names->items[names->count - 1];
    return !has_layers || KF_PUSH(*names, NULL) ? KF_OK : KF_FAIL_MEMORY(error);
}

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static char *blob_of(const json_t *descriptor) {
    char *path = kf_join_path("blobs", text_of(json_object_get(descriptor, "digest")));
    char *colon = path ? strchr(path, ':') : NULL;
    if (colon)
        *colon = '/';
    return path;
}

/* An index may name images for other platforms, which are absent, and signatures, which have no tar. */
static kf_status list_oci(json_t *documents, const json_t *document, kf_layer_names *names, int depth,
                          kf_error *error) {
    const json_t *layers = json_object_get(document, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const char *type = text_of(json_object_get(json_array_get(layers, i), "mediaType"));
        if (!*type || strstr(type, "tar"))
            KF_TRY(add_layer(names, blob_of(json_array_get(layers, i)), error));
    }
    KF_TRY(end_image(names, error));
    const json_t *children = json_object_get(document, "manifests");
    for (size_t i = 0; depth < KF_MAX_NESTING && i < json_array_size(children); i++) {
        char *name = blob_of(json_array_get(children, i));
        if (!name)
            return KF_FAIL_MEMORY(error);
        /* Taken out, so that one that is named twice is listed once. */
        json_t *child = json_incref(json_object_get(documents, name));
        json_object_del(documents, name);
        free(name);
        const kf_status status = list_oci(documents, child, names, depth + 1, error);
        json_decref(child);
        KF_TRY(status);
    }
    return KF_OK;
}

kf_status kf_manifests_list_layers(const kf_manifests *manifests, kf_layer_names *names, kf_error *error) {
    const json_t *images = json_object_get(manifests->by_name, "manifest.json");
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *layers = json_object_get(json_array_get(images, i), "Layers");
        for (size_t j = 0; j < json_array_size(layers); j++)
            KF_TRY(add_layer(names, strdup(kf_member_name(text_of(json_array_get(layers, j)))), error));
        KF_TRY(end_image(names, error));
    }
    if (names->count)
        return KF_OK;
    return list_oci(manifests->by_name, json_object_get(manifests->by_name, "index.json"), names, 0, error);
}

void kf_manifests_free(kf_manifests *manifests) {
    json_decref(manifests->by_name);
}
