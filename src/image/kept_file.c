/* Reads a file of a layer after the pass, from what was kept or else from the layer. */
#include "image/kept_file.h"

#include "archive/formats.h"
#include "base/limits.h"
#include "formats/file.h"
#include "support/temporary_file.h"

#include <stdlib.h>
#include <string.h>

/* After so many passes for one file each, a layer's next pass keeps all of its files. */
enum { MOST_RESTARTS = 3, COPY_SIZE = 128 * 1024 };

static kf_status reserve(kf_keeper *keeper, uint64_t size, uint64_t *at, kf_error *error) {
    pthread_mutex_lock(&keeper->lock);
    if (!keeper->file.size)
        keeper->file.descriptor = kf_temporary_file_open();
    const bool is_open = keeper->file.descriptor >= 0;
    *at = keeper->file.size;
    keeper->file.size += is_open ? size : 0;
    pthread_mutex_unlock(&keeper->lock);
    return is_open ? KF_OK : kf_lacks_temporary_folder(error);
}

kf_status kf_keep_bytes(kf_keeper *keeper, const void *bytes, size_t size, uint64_t *kept_at,
                        kf_error *error) {
    KF_TRY(reserve(keeper, size, kept_at, error));
    return kf_temporary_file_write(keeper->file.descriptor, *kept_at, bytes, size, error);
}

kf_kept_file *kf_kept_file_of(kf_entry *file) {
    return file->note = file->note ? file->note : kf_pool_allocate(&file->layer->pool, sizeof(kf_kept_file));
}

kf_status kf_keep_piece(kf_entry *file, kf_stream *data, uint64_t offset, uint64_t size, kf_error *error) {
    kf_keeper *keeper = ((kf_kept_layer *)file->layer)->keeper;
    kf_piece piece = {offset, .size = size};
    if (!size)
        return KF_OK;
    KF_TRY(reserve(keeper, size, &piece.kept_at, error));
    uint8_t bytes[COPY_SIZE];
    for (uint64_t done = 0; done < size; done += sizeof bytes) {
        size_t got;
        const size_t wanted = (size_t)KF_MIN(size - done, sizeof bytes);
        KF_TRY(kf_stream_read(data, bytes, wanted, &got, error));
        if (got < wanted)
            return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: %s ends early", file->name);
        KF_TRY(kf_temporary_file_write(keeper->file.descriptor, piece.kept_at + done, bytes, got, error));
    }
    kf_kept_file *kept = kf_kept_file_of(file);
    KF_APPEND(&file->layer->pool, kept->pieces, piece);
    return KF_OK;
}

/* The last that starts at `offset` or before; NULL when there is none. */
static const kf_piece *piece_before(const kf_piece *pieces, size_t count, uint64_t offset) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (pieces[middle].offset <= offset)
            low = middle + 1;
        else
            count = middle;
    }
    return low ? &pieces[low - 1] : NULL;
}

static const kf_piece *piece_with(const kf_entry *file, uint64_t offset, size_t size) {
    const kf_kept_file *kept = file->note;
    const kf_piece *piece = kept ? piece_before(kept->pieces.items, kept->pieces.count, offset) : NULL;
    return piece && offset + size <= piece->offset + piece->size ? piece : NULL;
}

static kf_status resume(kf_kept_layer *layer, kf_range stored, const kf_piece *bookmark, kf_error *error) {
    free(layer->inflater);
    layer->stored = kf_stream_of_range(stored);
    layer->inflater = kf_inflater_new(&layer->stored, true);
    layer->decoded =
        (kf_stream){kf_pull_inflated, layer->inflater, .position = bookmark ? bookmark->offset : 0};
    if (!bookmark)
        return KF_OK;
    void *saved = kf_allocated(malloc((size_t)bookmark->size));
    const kf_status status =
        kf_file_read(layer->keeper->file.descriptor, bookmark->kept_at, saved, (size_t)bookmark->size, error);
    if (status == KF_OK)
        kf_inflater_restore(layer->inflater, saved);
    layer->decoded.failed = status != KF_OK;
    free(saved);
    return status;
}

static kf_status inflate_again(kf_kept_layer *layer, kf_range stored, uint64_t offset, void *out, size_t size,
                               kf_error *error) {
    const kf_piece *bookmark = piece_before(layer->bookmarks.items, layer->bookmarks.count, offset);
    kf_stream *decoded = &layer->decoded;
    if (!layer->inflater || decoded->failed || decoded->position > offset ||
        (bookmark && bookmark->offset > decoded->position))
        KF_TRY(resume(layer, stored, bookmark, error));
    size_t got;
    KF_TRY(kf_stream_skip(decoded, offset - decoded->position, error));
    KF_TRY(kf_stream_read(decoded, out, size, &got, error));
    return got == size ? KF_OK : KF_FAIL(error, KF_ERROR_IO, "it changed while it was being read");
}

typedef struct repeating {
    kf_kept_layer *layer;
    const kf_entry *wanted;
    size_t next;
    bool is_done;
} repeating;

/* It ends the reading with a failure once it has what it came for. */
static kf_status keep_whole(void *context, const kf_member *member, kf_error *error) {
    repeating *in = context;
    if (in->next == in->layer->layer.entries.count)
        return KF_FAIL(error, KF_ERROR_IO, "it changed while it was being read");
    kf_entry *file = in->layer->layer.entries.items[in->next++];
    const bool keeps_all = in->layer->restarts > MOST_RESTARTS && !in->wanted->is_sparse;
    if (member->data && (file == in->wanted || (keeps_all && !file->is_sparse)) &&
        !piece_with(file, 0, (size_t)file->size)) {
        kf_kept_file_of(file)->pieces.count = 0;
        KF_TRY(kf_keep_piece(file, member->data, 0, file->size, error));
    }
    in->is_done = file == in->wanted && !keeps_all;
    return in->is_done ? KF_FAIL(error, KF_ERROR_NO_IMAGE, "found") : KF_OK;
}

static kf_status unpack_again(void *context, kf_stream *tar, kf_error *error) {
    return kf_unpack(
        tar, &(kf_member_visitor){keep_whole, .context = context, .is_nested = true, .is_layer = true},
        error);
}

static kf_status read_locked(const kf_entry *file, uint64_t offset, void *out, size_t size, kf_error *error) {
    kf_kept_layer *layer = (kf_kept_layer *)file->layer;
    if (!piece_with(file, offset, size)) {
        kf_range stored;
        KF_TRY(kf_blob_locate(layer->keeper->store, layer->blob, &stored, error));
        kf_stream start = kf_stream_of_range(stored);
        KF_TRY(kf_stream_peek(&start, error));
        if (kf_is_gzip(&start) && !file->is_sparse)
            return inflate_again(layer, stored, file->offset + offset, out, size, error);
        if (file->size > KF_MAX_HELD_BYTES && file->is_sparse)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it is a sparse file past the limit for one member");
        repeating again = {layer, .wanted = file};
        layer->restarts++;
        const kf_status status = kf_layer_read(layer->keeper->store, layer->blob,
                                               &(kf_layer_reader){unpack_again, .context = &again}, error);
        KF_TRY(again.is_done ? KF_OK : status);
    }
    const kf_piece *piece = piece_with(file, offset, size);
    return piece ? kf_file_read(layer->keeper->file.descriptor, piece->kept_at + offset - piece->offset, out,
                                size, error)
                 : KF_FAIL(error, KF_ERROR_IO, "it changed while it was being read");
}

static kf_status read_kept(void *context, uint64_t offset, void *out, size_t size, kf_error *error) {
    const kf_entry *file = context;
    kf_kept_layer *layer = (kf_kept_layer *)file->layer;
    kf_error cause;
    pthread_mutex_lock(&layer->lock);
    const kf_status status = size ? read_locked(file, offset, out, size, &cause) : KF_OK;
    pthread_mutex_unlock(&layer->lock);
    if (status == KF_OK)
        return KF_OK;
    pthread_mutex_lock(&layer->keeper->lock);
    if (layer->keeper->failure.status == KF_OK)
        kf_error_set(&layer->keeper->failure, status, "%s: %s", file->name, cause.message);
    pthread_mutex_unlock(&layer->keeper->lock);
    return KF_FAIL(error, status, "%s", cause.message);
}

kf_search_answer kf_search_question(kf_range range, const char *const *needles) {
    kf_sha256 hash = kf_sha256_start();
    for (; *needles; needles++)
        kf_sha256_add(&hash, *needles, strlen(*needles) + 1);
    const kf_sha256_sum sum = kf_sha256_end(&hash);
    return (kf_search_answer){range.source->start + range.offset, range.size,
                              .needles_hash = kf_u64(sum.bytes)};
}

/* With no answer, the caller searches by itself. */
static uint64_t recall_search(void *context, kf_range range, const char *const *needles) {
    const kf_kept_file *kept = context;
    const kf_search_answer asked = kf_search_question(range, needles);
    for (size_t i = 0; i < kept->answers.count; i++)
        if (memcmp(&kept->answers.items[i], &asked, offsetof(kf_search_answer, skipped)) == 0)
            return kept->answers.items[i].skipped;
    return 0;
}

kf_status kf_open_kept(const kf_entry *file, kf_source *source, kf_error *error) {
    static const kf_provider kept = {.read = read_kept};
    static const kf_kept_file nothing = {0};
    kf_kept_layer *layer = (kf_kept_layer *)file->layer;
    if (layer->tar.source && !file->is_sparse) {
        kf_range bytes;
        KF_TRY(kf_slice(layer->tar, file->offset, file->size, "a file", &bytes, error));
        *source = kf_source_of_range(bytes);
        source->is_borrowed = true;
        return KF_OK;
    }
    pthread_mutex_lock(&layer->lock);
    *source = (kf_source){file->size,
                          -1,
                          .provider = &kept,
                          .provider_context = (void *)file,
                          .fast_search = recall_search,
                          .fast_search_context = file->note ? file->note : (void *)&nothing};
    pthread_mutex_unlock(&layer->lock);
    return KF_OK;
}
