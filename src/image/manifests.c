/* The JSON documents that say which layers make an image: Docker's manifest.json, or an index and the blobs
 * that it leads to. */
#include "image/store.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "image/references.h"

#include <stdlib.h>
#include <string.h>

/* Other JSON, such as a list of an image's contents, can be far larger than any manifest. */
#define MAX_DOCUMENT_BYTES (4 * KF_MIB)

typedef struct listing {
    kf_store *store;
    kf_map by_name; /* the manifests so far */
    kf_map indexes;
    size_t layer_count;
    const char *lacking; /* the first manifest that is named but absent */
} listing;

bool kf_may_be_part_of_image(const char *name) {
    const char *slash = strchr(name, '/');
    if (!slash)
        return kf_list_matches(
            "manifest.json index.json sha256:* ????????????????*.tar* ????????????????*.json", name);
    return strcmp(slash, "/layer.tar") == 0 || kf_pattern_matches("blobs/*/*", name);
}

static kf_status count_document(kf_store *store, size_t size, kf_error *error) {
    store->document_bytes += size;
    return store->document_bytes > 4 * MAX_DOCUMENT_BYTES
               ? KF_FAIL(error, KF_ERROR_LIMIT, "its manifests are past the limit of 16 MiB")
               : KF_OK;
}

kf_status kf_store_keep(kf_store *store, kf_stored *file, kf_stream *data, kf_error *error) {
    char *text = kf_allocated(malloc(MAX_DOCUMENT_BYTES));
    size_t size = 0;
    const kf_status status = kf_stream_read(data, text, MAX_DOCUMENT_BYTES, &size, error);
    file->is_at_hand = status == KF_OK && size < MAX_DOCUMENT_BYTES;
    if (file->is_at_hand)
        file->bytes = kf_source_of_memory(kf_pool_copy(&store->pool, text, size), size);
    free(text);
    return file->is_at_hand ? count_document(store, size, error) : status;
}

static kf_status parse(void *context, kf_stream *stream, kf_error *error) {
    kf_text text = {0};
    const kf_status status = kf_stream_read_text(stream, &text, error);
    *(json_t **)context = status == KF_OK ? json_loadb(kf_text_string(&text), text.size, 0, NULL) : NULL;
    kf_text_free(&text);
    return status;
}

typedef struct keeping {
    kf_store *store;
    const char *name;
} keeping;

static kf_status keep_fetched(void *context, kf_stream *stream, kf_error *error) {
    const keeping *into = context;
    return kf_store_keep(into->store, kf_store_add(into->store, &(kf_member){.name = into->name}), stream,
                         error);
}

/* One that is absent, or is no JSON, gives NULL. */
static kf_status read_document(kf_store *store, const kf_blob *blob, bool is_manifest, json_t **document,
                               kf_error *error) {
    *document = json_object_get(store->documents, blob->name);
    const kf_stored *file = kf_store_find(store, blob->name);
    if (*document ||
        (!store->registry && (!file || !file->is_at_hand || file->bytes.size >= MAX_DOCUMENT_BYTES)))
        return KF_OK;
    kf_status status = KF_OK;
    if (store->registry && is_manifest)
        status = kf_registry_read_manifest(store->registry, blob->digest, keep_fetched,
                                           &(keeping){store, blob->name}, error);
    else if (file && (file->owns_bytes || file->bytes.descriptor >= 0))
        status = count_document(store, (size_t)file->bytes.size, error);
    if (status == KF_OK)
        status = kf_blob_read(store, blob, parse, (void *)document, error);
    if (*document)
        json_object_set_new_nocheck(store->documents, blob->name, *document);
    if (status != KF_OK && !store->registry)
        kf_error_prefix(error, "%s", blob->name);
    return status;
}

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static const char *text_at(const json_t *object, const char *key) {
    return text_of(json_object_get(object, key));
}

/* skopeo's dir: format keeps its blobs beside the manifest. */
static kf_blob blob_of_descriptor(kf_store *store, json_t *descriptor) {
    const char *digest = text_at(descriptor, "digest");
    const int kind_size = (int)strcspn(digest, ":");
    const char *hex = digest + kind_size + (digest[kind_size] == ':');
    const char *name = kf_compose(&store->pool, "blobs/%.*s/%s", kind_size, digest, hex);
    if (store->folder && !kf_store_find(store, name) && kf_store_find(store, hex))
        name = hex;
    return (kf_blob){name, digest, NULL, text_at(descriptor, "mediaType"), descriptor};
}

/* HEX/layer.tar and HEX.tar are not named after their stored bytes. */
static kf_blob blob_of_name(kf_store *store, const char *stored) {
    enum { DIGITS = 2 * KF_SHA256_SIZE };
    kf_blob blob = {kf_member_name(stored), .media_type = ""};
    const bool has_kind = kf_list_matches("blobs/sha256/* sha256:*", blob.name);
    const char *hex = has_kind ? strstr(blob.name, "sha256") + strlen("sha256:") : blob.name;
    if (strspn(hex, "0123456789abcdef") == DIGITS && (has_kind || strcmp(hex + DIGITS, ".json") == 0))
        blob.digest = kf_compose(&store->pool, "sha256:%.*s", DIGITS, hex);
    return blob;
}

static kf_status add_image(listing *in, kf_manifest *image, const json_t *platform, kf_error *error) {
    kf_store *store = in->store;
    in->layer_count += image->layers.count + !image->layers.count;
    if (in->layer_count > KF_MAX_LAYERS)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d layers", KF_MAX_LAYERS);
    const bool has_config = image->config.digest ? *image->config.digest : *image->config.name;
    if (has_config)
        KF_TRY(read_document(store, &image->config, false, &image->configuration, error));
    if (has_config && !image->configuration)
        return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its configuration %s",
                       image->config.name);
    platform = *text_at(image->configuration, "architecture") ? image->configuration : platform;
    image->os = text_at(platform, "os");
    image->architecture = text_at(platform, "architecture");
    image->variant = text_at(platform, "variant");
    const json_t *ids = json_object_get(json_object_get(image->configuration, "rootfs"), "diff_ids");
    for (size_t i = 0; json_array_size(ids) == image->layers.count && i < image->layers.count; i++)
        image->layers.items[i].diff_id = json_string_value(json_array_get(ids, i));
    KF_APPEND(&store->pool, store->manifests, image);
    return KF_OK;
}

/* Signatures and attestations have manifests too, but no tar files. */
static kf_status add_manifest(listing *in, kf_blob own, json_t *document, const char *name, kf_error *error) {
    kf_pool *pool = &in->store->pool;
    void **slot = kf_map_at(pool, &in->by_name, own.name);
    const bool is_new = !*slot;
    kf_manifest *image = *slot = is_new ? kf_pool_allocate(pool, sizeof *image) : *slot;
    if (*name)
        KF_APPEND(pool, image->names, name);
    if (!is_new)
        return KF_OK;
    image->own = own;
    image->document = document;
    image->config = blob_of_descriptor(in->store, json_object_get(document, "config"));
    const json_t *layers = json_object_get(document, "layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const kf_blob layer = blob_of_descriptor(in->store, json_array_get(layers, i));
        if (!*layer.media_type || strstr(layer.media_type, "tar") || strstr(layer.media_type, "squashfs"))
            KF_APPEND(pool, image->layers, layer);
    }
    if (!image->layers.count && json_array_size(layers))
        return KF_OK;
    return add_image(in, image, json_object_get(own.descriptor, "platform"), error);
}

static const char *name_in(const json_t *descriptor, const char *inherited) {
    const json_t *annotations = json_object_get(descriptor, "annotations");
    const char *name = text_at(annotations, "io.containerd.image.name");
    name = *name ? name : text_at(annotations, "org.opencontainers.image.ref.name");
    return *name ? name : inherited;
}

/* An index may name images for other platforms, which are absent. */
static kf_status list_from(listing *in, kf_blob blob, const char *name, int depth, kf_error *error) {
    json_t *document;
    KF_TRY(read_document(in->store, &blob, true, &document, error));
    if (!document && depth && !in->lacking)
        in->lacking = blob.name;
    if (json_is_array(json_object_get(document, "layers")))
        return add_manifest(in, blob, document, name, error);
    const json_t *children = json_object_get(document, "manifests");
    if (depth == KF_MAX_NESTING || !kf_map_add(&in->store->pool, &in->indexes, blob.name))
        return KF_OK;
    for (size_t i = 0; i < json_array_size(children); i++) {
        json_t *child = json_array_get(children, i);
        if (*text_at(child, "digest") &&
            strcmp(text_at(json_object_get(child, "platform"), "os"), "unknown") != 0)
            KF_TRY(
                list_from(in, blob_of_descriptor(in->store, child), name_in(child, name), depth + 1, error));
    }
    return KF_OK;
}

static kf_status list_docker(listing *in, const json_t *images, kf_error *error) {
    kf_pool *pool = &in->store->pool;
    for (size_t i = 0; i < json_array_size(images); i++) {
        const json_t *layers = json_object_get(json_array_get(images, i), "Layers");
        const json_t *tags = json_object_get(json_array_get(images, i), "RepoTags");
        if (!json_is_array(layers))
            continue;
        kf_manifest *image = kf_pool_allocate(pool, sizeof *image);
        image->config = blob_of_name(in->store, text_at(json_array_get(images, i), "Config"));
        for (size_t t = 0; t < json_array_size(tags); t++)
            KF_APPEND(pool, image->names, text_of(json_array_get(tags, t)));
        for (size_t l = 0; l < json_array_size(layers); l++)
            KF_APPEND(pool, image->layers, blob_of_name(in->store, text_of(json_array_get(layers, l))));
        KF_TRY(add_image(in, image, NULL, error));
    }
    return KF_OK;
}

/* `docker save` keeps the manifests of platforms that were never pulled, with none of their layers. */
static void drop_absent_platforms(kf_store *store) {
    size_t kept = 0;
    for (size_t i = 0; !store->registry && i < store->manifests.count; i++) {
        kf_manifest *image = store->manifests.items[i];
        bool is_there = !json_object_get(image->own.descriptor, "platform");
        for (size_t l = 0; l < image->layers.count && !is_there; l++)
            is_there = kf_store_find(store, image->layers.items[l].name);
        if (is_there)
            store->manifests.items[kept++] = image;
    }
    store->manifests.count = kept ? kept : store->manifests.count;
}

/* With containerd's store, `docker save` lists every platform in index.json, and only one in manifest.json.
 */
kf_status kf_store_list_images(kf_store *store, kf_error *error) {
    listing in = {.store = store};
    KF_TRY(list_from(&in, (kf_blob){"index.json", .media_type = ""}, "", 0, error));
    drop_absent_platforms(store);
    if (store->manifests.count || store->registry)
        return KF_OK;
    KF_TRY(list_from(&in, (kf_blob){"manifest.json", .media_type = ""}, "", 0, error));
    KF_TRY(list_docker(&in, json_object_get(store->documents, "manifest.json"), error));
    return store->manifests.count || !in.lacking
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_DAMAGED, "cut short or damaged: the image lacks its manifest %s",
                         in.lacking);
}
