/* The configurations, manifests and indexes of a new image. Their form is in the OCI image specification.
 * Signatures and attestations speak of the old digests, so they are left out. */
#include "rewrite/layers/new_image.h"

#include "base/pattern.h"

#include <stdlib.h>
#include <string.h>

#define OCI_TYPE "application/vnd.oci.image."
#define OCI_NAME "org.opencontainers.image.ref.name"
#define FULL_NAME "io.containerd.image.name"

typedef struct described {
    const kf_manifest *old;
    json_t *descriptor, *for_docker;
} described;

typedef KF_ARRAY(described) descriptions;

static const char *blob_name(kf_new_image *image, const kf_sha256_sum *digest) {
    return kf_compose(&image->pool, "blobs/sha256/%s", digest->hex);
}

static void add_file(kf_new_image *image, kf_layout_file file) {
    if (kf_map_add(&image->pool, &image->file_names, file.name))
        KF_APPEND(&image->pool, image->files, file);
}

static void add_text(kf_new_image *image, const char *name, const char *text) {
    kf_source *bytes = kf_pool_allocate(&image->pool, sizeof *bytes);
    *bytes = kf_source_of_memory(text, strlen(text));
    add_file(image, (kf_layout_file){name, kf_range_of(bytes), NULL});
}

/* Takes the document over. */
static const char *text_of(kf_new_image *image, json_t *document) {
    const size_t size = json_dumpb(document, NULL, 0, JSON_COMPACT);
    char *text = kf_pool_allocate(&image->pool, size + 1);
    json_dumpb(document, text, size, JSON_COMPACT);
    json_decref(document);
    return text;
}

static json_t *descriptor_of(const char *type, const kf_sha256_sum *digest, uint64_t size) {
    return json_pack("{ss+ ss+ sI}", "mediaType", OCI_TYPE, type, "digest", "sha256:", digest->hex, "size",
                     (json_int_t)size);
}

static json_t *add_document(kf_new_image *image, const char *type, const char *text) {
    const kf_sha256_sum digest = kf_sha256_of(text, strlen(text));
    add_text(image, blob_name(image, &digest), text);
    return descriptor_of(type, &digest, strlen(text));
}

static kf_status read_text(void *text, kf_stream *stream, kf_error *error) {
    return kf_stream_read_text(stream, text, error);
}

/* A document that says the same as before keeps its bytes, and so its digest. Takes the document over. */
static kf_status keep_or_add(kf_new_image *image, const char *type, json_t *document, const kf_blob *blob,
                             const json_t *old, json_t **descriptor, kf_error *error) {
    const bool is_same = json_equal(document, old);
    const char *text = text_of(image, document);
    kf_text stored = {0};
    const kf_status status = is_same ? kf_blob_read(image->store, blob, read_text, &stored, error) : KF_OK;
    *descriptor = add_document(image, type, is_same ? kf_pool_take(&image->pool, &stored) : text);
    return status;
}

static json_t *object_at(json_t *parent, const char *key) {
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static bool is_oci(const json_t *descriptor) {
    const char *type = json_string_value(json_object_get(descriptor, "mediaType"));
    return type && kf_pattern_matches(OCI_TYPE "*", type);
}

/* The annotations of a layer that is rewritten, such as an index for lazy pulls, no longer hold. */
static kf_status add_layer(kf_new_image *image, const kf_blob *blob, json_t *descriptors, kf_error *error) {
    static const char *const types[] = {[KF_LAYERS_PLAIN] = "layer.v1.tar",
                                        [KF_LAYERS_GZIP] = "layer.v1.tar+gzip",
                                        [KF_LAYERS_ZSTD] = "layer.v1.tar+zstd"};
    kf_new_layer *layer = kf_map_get(&image->by_blob, blob->name);
    json_t *descriptor =
        !layer->is_rewritten && is_oci(blob->descriptor) ? json_copy(blob->descriptor) : json_object();
    json_object_update_new(descriptor, descriptor_of(types[layer->result.compression], &layer->result.digest,
                                                     layer->result.size));
    json_array_append_new(descriptors, descriptor);
    kf_layout_file file = {blob_name(image, &layer->result.digest), kf_range_of(&layer->file.source),
                           layer->file.leftover ? &layer->file : NULL};
    if (!file.staged)
        KF_TRY(kf_blob_locate(image->store, blob, &file.bytes, error));
    add_file(image, file);
    return KF_OK;
}

/* "9.0,8.0", which --gpu takes; or the list that --targets took. */
static json_t *purpose_of(kf_pool *pool, const kf_rewrite_options *options) {
    kf_words words = {0};
    char name[KF_TARGET_NAME_SIZE];
    for (size_t i = 0; i < options->targets.targets.count; i++)
        kf_pool_add_once(pool, &words,
                         kf_pool_string(pool, kf_target_name(options->targets.targets.items[i], name)));
    for (size_t i = 0; !options->targets.targets.count && i < options->setups.count; i++)
        kf_pool_add_once(pool, &words,
                         options->keeps_all
                             ? "all"
                             : kf_pool_string(pool, kf_gpu_capability(&options->setups.items[i].gpu, name)));
    kf_text text = {0};
    for (size_t i = 0; i < words.count; i++)
        kf_text_add(&text, "%s%s", i ? "," : "", words.items[i]);
    return json_string(kf_pool_take(pool, &text));
}

static json_t *configuration_of(kf_new_image *image, const kf_manifest *old) {
    const kf_rewriter *rewriter = image->whole.rewriter;
    json_t *configuration =
        json_is_object(old->configuration) ? json_deep_copy(old->configuration) : json_object();
    json_t *digests = json_array();
    bool changes = false;
    for (size_t i = 0; i < old->layers.count; i++) {
        const kf_new_layer *layer = kf_map_get(&image->by_blob, old->layers.items[i].name);
        json_array_append_new(digests, json_sprintf("sha256:%s", layer->result.tar_digest.hex));
        changes |= layer->is_rewritten;
    }
    json_object_update_new(object_at(configuration, "rootfs"),
                           json_pack("{ss so}", "type", "layers", "diff_ids", digests));
    if (changes)
        json_object_set_new(object_at(object_at(configuration, "config"), "Labels"),
                            rewriter->drops_code ? "kernfit.slimmed-for" : "kernfit.repaired-for",
                            purpose_of(&image->pool, rewriter->options));
    return configuration;
}

static json_t *path_of(const json_t *descriptor) {
    return json_sprintf("blobs/sha256/%s",
                        json_string_value(json_object_get(descriptor, "digest")) + strlen("sha256:"));
}

/* Docker's types of media become OCI's, which alone have zstd. */
static kf_status fill_manifest(kf_new_image *image, described *own, json_t *manifest, kf_error *error) {
    const kf_manifest *old = own->old;
    json_t *config;
    const kf_status status = keep_or_add(image, "config.v1+json", configuration_of(image, old), &old->config,
                                         old->configuration, &config, error);
    json_t *layers = json_array();
    json_object_update_new(manifest,
                           json_pack("{si so so}", "schemaVersion", 2, "config", config, "layers", layers));
    if (!old->document || json_object_get(manifest, "mediaType"))
        json_object_set_new(manifest, "mediaType", json_string(OCI_TYPE "manifest.v1+json"));
    own->for_docker = json_pack("{so s[] s[]}", "Config", path_of(config), "RepoTags", "Layers");
    KF_TRY(status);
    for (size_t i = 0; i < old->layers.count; i++) {
        KF_TRY(add_layer(image, &old->layers.items[i], layers, error));
        json_array_append_new(json_object_get(own->for_docker, "Layers"), path_of(json_array_get(layers, i)));
    }
    return KF_OK;
}

static kf_status describe(kf_new_image *image, described *own, kf_error *error) {
    const kf_manifest *old = own->old;
    json_t *manifest = old->document ? json_copy(old->document) : json_object();
    const kf_status status = fill_manifest(image, own, manifest, error);
    if (status != KF_OK) {
        json_decref(manifest);
        return status;
    }
    KF_TRY(keep_or_add(image, "manifest.v1+json", manifest, &old->own,
                       image->store->registry ? NULL : old->document, &own->descriptor, error));
    json_t *platform = json_incref(json_object_get(old->own.descriptor, "platform"));
    if (!platform && *old->architecture)
        platform = json_pack("{ss ss ss*}", "architecture", old->architecture, "os", old->os, "variant",
                             *old->variant ? old->variant : NULL);
    if (platform)
        json_object_set_new(own->descriptor, "platform", platform);
    return KF_OK;
}

static bool has_tag(const char *name) {
    return strchr(kf_file_name(name), ':') && !strchr(name, '@');
}

/* An image from a registry has the name that it was asked for by. An empty name stands for none. */
static kf_words names_of(kf_new_image *image, const kf_manifest *old) {
    const char *path = image->whole.change->path;
    const char *asked = image->store->registry && !strchr(path, '@') ? path + strlen("docker://") : "";
    kf_words names = old->names;
    if (!names.count)
        KF_APPEND(&image->pool, names,
                  !*asked || has_tag(asked) ? asked : kf_compose(&image->pool, "%s:latest", asked));
    return names;
}

static json_t *annotations_of(const kf_manifest *old, const char *name) {
    const json_t *known = json_object_get(old->own.descriptor, "annotations");
    const char *full_name = json_string_value(json_object_get(known, FULL_NAME));
    if (full_name && strcmp(full_name, name) == 0)
        return json_deep_copy(known);
    return json_pack("{ss ss*}", OCI_NAME, name, FULL_NAME, has_tag(name) ? name : NULL);
}

static json_t *index_of(json_t *descriptors) {
    return json_pack("{si ss so}", "schemaVersion", 2, "mediaType", OCI_TYPE "index.v1+json", "manifests",
                     descriptors);
}

/* Images that share a name are the platforms of one. Docker's own list can name only the first of them. */
static void add_to_index(kf_new_image *image, const descriptions *all, const char *name, json_t *entries) {
    json_t *platforms = json_array();
    const described *first = NULL;
    for (const described *each = all->items; each < all->items + all->count; each++) {
        const kf_words names = names_of(image, each->old);
        for (size_t i = 0; i < names.count; i++)
            if (strcmp(names.items[i], name) == 0) {
                json_array_append(platforms, each->descriptor);
                first = first ? first : each;
                break;
            }
    }
    if (first && has_tag(name))
        json_array_append_new(json_object_get(first->for_docker, "RepoTags"), json_string(name));
    if (!first || (!*name && !json_object_get(first->old->own.descriptor, "platform"))) {
        json_array_extend(entries, platforms);
    } else {
        json_t *entry =
            json_array_size(platforms) > 1
                ? add_document(image, "index.v1+json", text_of(image, index_of(json_incref(platforms))))
                : json_copy(first->descriptor);
        if (*name)
            json_object_set_new(entry, "annotations", annotations_of(first->old, name));
        json_array_append_new(entries, entry);
    }
    json_decref(platforms);
}

static void add_lists(kf_new_image *image, const descriptions *all) {
    json_t *entries = json_array();
    json_t *for_docker = json_array();
    kf_map listed = {0};
    for (const described *each = all->items; each < all->items + all->count; each++) {
        const kf_words names = names_of(image, each->old);
        for (size_t i = 0; i < names.count; i++)
            if (kf_map_add(&image->pool, &listed, names.items[i]))
                add_to_index(image, all, names.items[i], entries);
        json_array_append(for_docker, each->for_docker);
    }
    add_text(image, "index.json", text_of(image, index_of(entries)));
    add_text(image, "manifest.json", text_of(image, for_docker));
    add_text(image, "oci-layout", "{\"imageLayoutVersion\":\"1.0.0\"}");
}

kf_status kf_list_layout(kf_new_image *image, kf_error *error) {
    descriptions all = {0};
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < image->store->manifests.count; i++) {
        KF_APPEND(&image->pool, all, (described){.old = image->store->manifests.items[i]});
        status = describe(image, &all.items[i], error);
    }
    if (status == KF_OK)
        add_lists(image, &all);
    for (size_t i = 0; i < all.count; i++) {
        json_decref(all.items[i].descriptor);
        json_decref(all.items[i].for_docker);
    }
    return status;
}
