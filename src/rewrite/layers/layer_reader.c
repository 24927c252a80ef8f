/* Copies a tar file to a temporary one as it passes, while other cores rewrite the binaries that have
 * arrived. */
#include "rewrite/layers/layer.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "support/temporary_file.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_SIZE = KF_OR_WHEN_FUZZING(1024, 8) * 1024 };

/* The binaries of one stretch are rewritten while the next is read. */
#define STRETCH_BYTES (KF_OR_WHEN_FUZZING(256 * KF_MIB, BUFFER_SIZE))

typedef struct reader {
    kf_tar_layer *layer;
    kf_stream *tar;
    uint8_t *buffer; /* the last bytes before the stream's position, which are not yet copied */
    size_t held;
    bool has_ended;
    KF_ARRAY(kf_layer_entry *) arrived;
} reader;

kf_tar_layer kf_tar_layer_new(kf_rewriting *whole) {
    return (kf_tar_layer){whole, .bytes.descriptor = -1, .results = KF_EMPTY_SCRATCH};
}

void kf_tar_layer_unload(kf_tar_layer *layer) {
    if (layer->owns_bytes)
        kf_source_close(&layer->bytes);
    kf_scratch_close(&layer->results);
    layer->results = (kf_scratch)KF_EMPTY_SCRATCH;
    layer->is_loaded = layer->owns_bytes = false;
}

void kf_tar_layer_free(kf_tar_layer *layer) {
    kf_tar_layer_unload(layer);
    for (size_t i = 0; i < layer->files.count; i++) {
        kf_change_free(&layer->files.items[i]->file->change);
        kf_text_free(&layer->files.items[i]->file->text);
    }
    kf_pool_free(&layer->listed.pool);
    kf_pool_free(&layer->pool);
}

/* It writes at a stated offset, since the threads that read the copy move the descriptor's own. */
static kf_status flush(reader *in, kf_error *error) {
    const kf_tar_layer *layer = in->layer;
    const size_t size = in->held;
    in->held = 0;
    if (!layer->owns_bytes)
        return KF_OK;
    if (in->tar->position > KF_MAX_EXPANSION_BASE + layer->whole->input.size * KF_MAX_EXPANSION)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its files are past the limit for an archive of its size");
    return kf_temporary_file_write(layer->bytes.descriptor, in->tar->position - size, in->buffer, size,
                                   error);
}

/* Passes over `size` bytes, or all that are left. `out` may be NULL. */
static kf_status pass(reader *in, uint8_t *out, uint64_t size, kf_error *error) {
    if (!out && !in->layer->owns_bytes)
        return kf_stream_skip(in->tar, size, error);
    for (size_t got = 1; got && size; size -= got) {
        if (in->held == BUFFER_SIZE)
            KF_TRY(flush(in, error));
        KF_TRY(kf_stream_read(in->tar, in->buffer + in->held, (size_t)KF_MIN(size, BUFFER_SIZE - in->held),
                              &got, error));
        if (out)
            out = (uint8_t *)memcpy(out, in->buffer + in->held, got) + got;
        in->held += got;
    }
    return KF_OK;
}

static kf_status take(void *context, void *out, size_t size, kf_error *error) {
    return pass(context, memset(out, 0, size), size, error);
}

static kf_list_kind list_kind_of(const char *name) {
    if (kf_is_record(name))
        return KF_LIST_RECORD;
    if (kf_list_matches("conda-meta/*.json */conda-meta/*.json info/paths.json */info/paths.json", name))
        return KF_LIST_CONDA;
    if (kf_list_matches("info/files */pkgs/*/info/files", name))
        return KF_LIST_CONDA_NAMES;
    return kf_pattern_matches("var/lib/dpkg/info/*.md5sums", name) ? KF_LIST_DPKG : KF_LIST_NONE;
}

/* A conda package in an image is an installer's download, which a list of hashes names. */
static kf_status add_file(reader *in, kf_layer_entry *entry, uint64_t start, kf_error *error) {
    kf_tar_layer *layer = in->layer;
    const kf_tar_header *header = &entry->header;
    kf_layer_file file = {start, in->tar->position, .change.path = kf_member_name(header->name)};
    const char *name = file.change.path;
    uint8_t first[KF_IDENTIFY_SIZE];
    const size_t size = (size_t)KF_MIN(header->size, sizeof first);
    KF_TRY(take(in, first, size, error));
    file.change.bytes_before = file.change.bytes_after = header->size;
    if (header->kind == KF_TAR_SPARSE_FILE) {
        if (kf_is_named_as_binary(name))
            kf_change_leave(&file.change, "it is stored as a sparse file");
    } else if (header->size > KF_MAX_TABLE_BYTES || !(file.list = list_kind_of(name))) {
        file.rewrite = kf_pattern_matches("*.whl", name) ? kf_package_rewriter_of(name, first, size)
                                                         : kf_rewriter_of(first, size);
        if (!file.rewrite)
            kf_leave_if_archive(&file.change);
    }
    if (file.rewrite || file.list || file.change.fate) {
        entry->file = memcpy(kf_pool_allocate(&layer->pool, sizeof file), &file, sizeof file);
        KF_APPEND(&layer->pool, layer->files, entry);
    }
    return KF_OK;
}

static kf_status list_entry(kf_tar_layer *layer, kf_layer_entry *entry, kf_error *error) {
    const kf_tar_header *header = &entry->header;
    const bool has_data = header->kind == KF_TAR_FILE || header->kind == KF_TAR_SPARSE_FILE;
    const kf_member member = {header->name, has_data ? &(kf_stream){0} : NULL,
                              .hard_link = header->kind == KF_TAR_HARD_LINK ? header->link : NULL,
                              .symbolic_link = header->kind == KF_TAR_SYMBOLIC_LINK ? header->link : NULL,
                              .is_folder = header->kind == KF_TAR_FOLDER};
    kf_entry *listed;
    KF_TRY(kf_layer_add(&layer->listed, &member, &listed, error));
    listed->note = entry;
    KF_APPEND(&layer->pool, layer->entries, entry);
    return KF_OK;
}

static kf_status read_entry(reader *in, kf_error *error) {
    kf_tar_layer *layer = in->layer;
    const uint64_t start = in->tar->position;
    kf_layer_entry *entry = kf_pool_allocate(&layer->pool, sizeof *entry);
    entry->layer = layer;
    KF_TRY(kf_tar_header_read(&layer->pool, take, in, &entry->header, error));
    const kf_tar_header *header = &entry->header;
    if ((in->has_ended = header->kind == KF_TAR_END))
        return pass(in, NULL, UINT64_MAX, error);
    KF_TRY(list_entry(layer, entry, error));
    const uint64_t end = in->tar->position + header->size;
    if (header->kind == KF_TAR_FILE || header->kind == KF_TAR_SPARSE_FILE)
        KF_TRY(add_file(in, entry, start, error));
    if (end > STRETCH_BYTES && !layer->files.count && layer->owns_bytes && !layer->is_read_once)
        kf_tar_layer_unload(layer);
    KF_TRY(pass(in, NULL, end - in->tar->position + -header->size % KF_TAR_BLOCK, error));
    return in->tar->position < end
               ? KF_FAIL(error, KF_ERROR_DAMAGED, "cut short: %s ends early", header->name)
               : KF_OK;
}

static kf_status read_stretch(reader *in, kf_error *error) {
    for (const uint64_t start = in->tar->position;
         !in->has_ended && in->tar->position - start < STRETCH_BYTES;)
        KF_TRY(read_entry(in, error));
    return flush(in, error);
}

/* What is replaced gives its room back at once, so a layer and its results take little more than it does. */
static kf_status rewrite_binary(kf_layer_entry *entry, kf_range input, kf_error *error) {
    kf_tar_layer *layer = entry->layer;
    kf_layer_file *own = entry->file;
    kf_rewriter *rewriter = layer->whole->rewriter;
    kf_change_free(&own->change);
    own->change.path = kf_member_name(entry->header.name);
    kf_rewriting file = {rewriter,
                         input,
                         own->change.path,
                         kf_scratch_store,
                         &layer->results,
                         .change = &own->change,
                         .needs_bytes = rewriter->drops_code};
    KF_TRY(kf_rewrite_or_leave(own->rewrite, &file, error));
    if (own->change.fate != KF_FATE_REWRITTEN || !kf_rewriting_stores(&file))
        return KF_OK;
    own->stored = file.stored;
    if (layer->owns_bytes)
        kf_temporary_file_discard(layer->bytes.descriptor, input.offset, input.size);
    return kf_digest_of(own->stored, &own->digest, error);
}

static kf_status take_file(void *context, size_t index, kf_error *error) {
    kf_layer_entry *entry = ((reader *)context)->arrived.items[index];
    const kf_range input = {&entry->layer->bytes, entry->file->data, entry->header.size};
    kf_stream text = kf_stream_of_range(input);
    kf_status status = KF_OK;
    if (entry->file->rewrite)
        status = rewrite_binary(entry, input, error);
    else if (entry->file->list && !entry->file->text.size)
        status = kf_stream_read_text(&text, &entry->file->text, error);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", entry->header.name);
    return status;
}

static int compare_sizes(const void *left, const void *right) {
    const kf_layer_entry *a = *(kf_layer_entry *const *)left;
    const kf_layer_entry *b = *(kf_layer_entry *const *)right;
    return a->header.size != b->header.size  ? (a->header.size < b->header.size ? 1 : -1)
           : a->file->start < b->file->start ? -1
                                             : 1;
}

/* The list is a copy, since the layer's grows meanwhile. */
static void note_arrivals(reader *in, size_t first) {
    in->arrived.count = 0;
    for (size_t i = first; in->layer->is_loaded && i < in->layer->files.count; i++)
        KF_HEAP_APPEND(in->arrived, in->layer->files.items[i]);
    if (in->arrived.count)
        qsort((void *)in->arrived.items, in->arrived.count, sizeof(kf_layer_entry *), compare_sizes);
}

static kf_status take_arrivals(reader *in, kf_error *error) {
    return kf_for_each(&in->layer->whole->rewriter->workers, in->arrived.count, take_file, in, error);
}

static kf_status read_or_rewrite(void *context, size_t job, kf_error *error) {
    return job ? take_arrivals(context, error) : read_stretch(context, error);
}

static kf_status read_all(reader *in, kf_error *error) {
    while (!in->has_ended) {
        const size_t known = in->layer->files.count;
        KF_TRY(kf_for_each(&in->layer->whole->rewriter->workers, 2, read_or_rewrite, in, error));
        note_arrivals(in, known);
    }
    in->layer->size = in->tar->position;
    return take_arrivals(in, error);
}

static kf_status read_again(reader *in, kf_error *error) {
    KF_TRY(pass(in, NULL, UINT64_MAX, error));
    KF_TRY(flush(in, error));
    note_arrivals(in, 0);
    return take_arrivals(in, error);
}

/* A tar file that lies on disk is read where it is. */
static kf_status load(kf_tar_layer *layer, kf_stream *tar, kf_status (*read)(reader *in, kf_error *error),
                      kf_error *error) {
    layer->bytes = tar->pull ? (kf_source){.size = INT64_MAX, .descriptor = kf_temporary_file_open()}
                             : kf_source_of_range(tar->range);
    if (tar->pull && layer->bytes.descriptor < 0)
        return kf_lacks_temporary_folder(error);
    layer->owns_bytes = tar->pull;
    layer->is_loaded = true;
    reader in = {layer, tar, .buffer = kf_allocated(malloc(BUFFER_SIZE))};
    const kf_status status = read(&in, error);
    free(in.buffer);
    free(in.arrived.items);
    return status;
}

kf_status kf_tar_layer_read(void *context, kf_stream *stream, kf_error *error) {
    return load(context, stream, read_all, error);
}

kf_status kf_tar_layer_reload(void *context, kf_stream *stream, kf_error *error) {
    return load(context, stream, read_again, error);
}
