/* Each layer is written as soon as it is read, so that its temporary copy can go. Only when all are read is
 * it known whether one depends on another, as a RECORD does on a library above it. Such a layer is done
 * again. */
#include "rewrite/layers/new_image.h"

#include "archive/archive.h"
#include "archive/spill.h"
#include "rewrite/piece_writer.h"

#include <string.h>

/* Each takes a temporary copy and about 80 MiB of memory. */
enum { MOST_LAYERS_IN_WORK = 4 };

typedef kf_status layer_step(kf_new_image *image, kf_new_layer *layer, kf_error *error);

typedef struct lanes {
    kf_new_image *image;
    layer_step *step;
    atomic_size_t next;
} lanes;

static kf_status run_lane(void *context, size_t unused, kf_error *error) {
    (void)unused;
    lanes *work = context;
    kf_new_image *image = work->image;
    for (size_t i; (i = work->next++) < image->layers.count;) {
        const kf_status status = work->step(image, image->layers.items[i], error);
        kf_tar_layer_unload(&image->layers.items[i]->tar);
        if (status != KF_OK) {
            work->next = image->layers.count;
            kf_error_prefix(error, "layer %s", image->layers.items[i]->blob->name);
            return status;
        }
    }
    return KF_OK;
}

static kf_status for_each_layer(kf_new_image *image, layer_step *step, kf_error *error) {
    return kf_for_each(&image->whole.rewriter->workers, KF_MIN(image->layers.count, MOST_LAYERS_IN_WORK),
                       run_lane, &(lanes){image, step, 0}, error);
}

/* A dry run of `repair` compiles nothing, so it has no new bytes. */
static bool has_results(const kf_new_image *image) {
    return image->whole.rewriter->writes || image->whole.rewriter->drops_code;
}

static kf_status load(kf_store *store, kf_new_layer *layer, kf_error *error) {
    return layer->tar.is_loaded
               ? KF_OK
               : kf_layer_read(store, layer->blob,
                               &(kf_layer_reader){kf_tar_layer_reload, .context = &layer->tar}, error);
}

static kf_status write_layer(kf_new_image *image, kf_store *store, kf_new_layer *layer, kf_error *error) {
    kf_rewriter *rewriter = image->whole.rewriter;
    kf_staged_close(&layer->file);
    layer->result = layer->old;
    layer->tar.is_stale = false;
    if (!(layer->is_rewritten = kf_tar_layer_changes(&layer->tar)) || !has_results(image))
        return KF_OK;
    if (rewriter->options->layers)
        layer->result.compression = rewriter->options->layers;
    KF_TRY(load(store, layer, error));
    if (image->place.draft)
        KF_TRY(kf_staged_open(&layer->file, error));
    kf_pieces tar = {0};
    kf_status status = kf_tar_layer_lay_out(&layer->tar, &tar, error);
    if (status == KF_OK)
        status = kf_pack_layer(&tar, &rewriter->workers, image->place.draft ? &layer->file : NULL,
                               &layer->result, error);
    kf_pieces_free(&tar);
    return status;
}

static bool take_stated(const char *stated, kf_sha256_sum *sum) {
    const size_t kind_size = strlen("sha256:");
    if (!stated || strncmp(stated, "sha256:", kind_size) != 0 ||
        strlen(stated + kind_size) != 2 * KF_SHA256_SIZE ||
        stated[kind_size + strspn(stated + kind_size, "0123456789abcdef")])
        return false;
    memcpy(sum->hex, stated + kind_size, sizeof sum->hex);
    return true;
}

static kf_status hash_stream(void *sum, kf_stream *stream, kf_error *error) {
    kf_hashing hashing;
    kf_hashing_start(&hashing, stream);
    return kf_hashing_finish(&hashing, sum, error);
}

/* Older archives do not state each digest. Those that are stated have been verified. */
static kf_status describe(kf_store *store, kf_new_layer *layer, kf_range stored, kf_error *error) {
    kf_packed *old = &layer->old;
    kf_stream stream = kf_stream_of_range(stored);
    KF_TRY(kf_stream_peek(&stream, error));
    const kf_archive_format *format = kf_archive_format_of(&stream);
    old->size = stored.size;
    old->compression = !format || format->kind != KF_ARCHIVE_COMPRESSED ? KF_LAYERS_PLAIN
                       : kf_is_zstd(&stream)                            ? KF_LAYERS_ZSTD
                                                                        : KF_LAYERS_GZIP;
    if (!take_stated(layer->blob->diff_id, &old->tar_digest))
        KF_TRY(kf_layer_read(store, layer->blob, &(kf_layer_reader){hash_stream, .context = &old->tar_digest},
                             error));
    if (take_stated(layer->blob->digest, &old->digest))
        return KF_OK;
    old->digest = old->tar_digest;
    return old->compression == KF_LAYERS_PLAIN ? KF_OK : hash_stream(&old->digest, &stream, error);
}

static kf_status rewrite_from(kf_new_image *image, kf_store *store, kf_new_layer *layer, kf_error *error) {
    kf_range stored;
    KF_TRY(kf_blob_locate(store, layer->blob, &stored, error));
    KF_TRY(kf_layer_read(store, layer->blob, &(kf_layer_reader){kf_tar_layer_read, .context = &layer->tar},
                         error));
    KF_TRY(describe(store, layer, stored, error));
    if (layer->tar.files.count)
        KF_TRY(load(store, layer, error));
    kf_rewriting_advance(&image->whole, stored.size / 2);
    KF_TRY(kf_settle_layers(&(kf_tar_layer *){&layer->tar}, 1, false, error));
    KF_TRY(write_layer(image, store, layer, error));
    kf_rewriting_advance(&image->whole, stored.size - stored.size / 2);
    kf_range unused;
    if (store != image->store && image->place.draft && !layer->is_rewritten)
        KF_TRY(kf_store_range(kf_staged_store, &layer->file, stored, &unused, error));
    return KF_OK;
}

/* A registry's blob is fetched once, into a store of its own, since it is also needed if it does not change.
 */
static kf_status rewrite_layer(kf_new_image *image, kf_new_layer *layer, kf_error *error) {
    if (!image->store->registry)
        return rewrite_from(image, image->store, layer, error);
    kf_source copy = {.descriptor = -1};
    kf_store *own = kf_store_new(&layer->tar.pool);
    kf_status status = kf_blob_read(image->store, layer->blob, kf_copy_to_temporary_file, &copy, error);
    kf_stream stream = kf_stream_of_range(kf_range_of(&copy));
    kf_store_add(own, &(kf_member){layer->blob->name, .data = &stream});
    if (status == KF_OK)
        status = rewrite_from(image, own, layer, error);
    kf_store_close(own);
    kf_source_close(&copy);
    return status;
}

static kf_status rewrite_if_stale(kf_new_image *image, kf_new_layer *layer, kf_error *error) {
    return layer->tar.is_stale ? write_layer(image, image->store, layer, error) : KF_OK;
}

static void add_layer(kf_new_image *image, const kf_blob *blob) {
    void **known = kf_map_at(&image->pool, &image->by_blob, blob->name);
    if (*known)
        return;
    kf_new_layer *layer = *known = kf_pool_allocate(&image->pool, sizeof *layer);
    *layer =
        (kf_new_layer){blob, kf_tar_layer_new(&image->whole), .file = {.is_direct = true, .is_public = true}};
    if (image->place.draft)
        layer->file.path = kf_compose(&image->pool, "%s/layer-%zu", image->place.draft, image->layers.count);
    KF_APPEND(&image->pool, image->layers, layer);
    const kf_stored *file = kf_store_find(image->store, blob->name);
    const json_int_t stated = json_integer_value(json_object_get(blob->descriptor, "size"));
    image->whole.input.size += file ? file->bytes.size : (uint64_t)KF_MAX(stated, 0);
}

static kf_status settle(kf_new_image *image, const kf_manifest *manifest, kf_error *error) {
    KF_ARRAY(kf_tar_layer *) stack = {0};
    for (size_t i = 0; i < manifest->layers.count; i++) {
        kf_new_layer *layer = kf_map_get(&image->by_blob, manifest->layers.items[i].name);
        KF_APPEND(&image->pool, stack, &layer->tar);
    }
    return kf_settle_layers(stack.items, stack.count, true, error);
}

kf_status kf_rewrite_layers(kf_new_image *image, kf_error *error) {
    const kf_manifests *manifests = &image->store->manifests;
    for (size_t m = 0; m < manifests->count; m++) {
        const kf_manifest *manifest = manifests->items[m];
        if (manifest->document &&
            json_array_size(json_object_get(manifest->document, "layers")) != manifest->layers.count)
            return KF_REFUSE(error, "it has a layer that is no tar file");
        for (size_t i = 0; i < manifest->layers.count; i++)
            add_layer(image, &manifest->layers.items[i]);
    }
    image->whole.rewriter->bytes_in_all = image->whole.input.size;
    kf_rewriting_advance(&image->whole, 0);
    KF_TRY(for_each_layer(image, rewrite_layer, error));
    for (size_t m = 0; m < manifests->count; m++)
        KF_TRY(settle(image, manifests->items[m], error));
    return for_each_layer(image, rewrite_if_stale, error);
}
