/* The one pass over a layer. */
#include "image/kept_file.h"

#include "archive/formats.h"
#include "base/limits.h"
#include "formats/file.h"
#include "support/temporary_file.h"

#include <stdlib.h>
#include <string.h>

#define SMALL_BINARY KF_OR_WHEN_FUZZING(256 * 1024, 512)
#define SMALL_TEXT KF_MIB
#define ALL_TEXT (512 * KF_MIB)
#define METADATA "*.dist-info/* *.egg-info* *conda-meta/* etc/* .singularity.d/* */cuda.h"
#define NEVER_READ "*.h *.hpp *.cuh *.pyi *.md *.rst *.html *.js *.pm *.csv usr/share/* usr/include/*"

/* Reads that lie closer than GAP become one piece. */
enum { COPY_SIZE = 256 * 1024, GAP = 256 };

typedef struct passing {
    kf_kept_layer *layer;
    /* It holds one binary at a time. Writing over its pages is faster than getting new ones. */
    kf_source scratch;
    uint64_t allowed; /* for the tar file's size */
    kf_entry *file;
    pthread_mutex_t lock; /* of what the rehearsal records */
    KF_ARRAY(kf_piece) read;
    uint8_t buffer[COPY_SIZE];
} passing;

static kf_status read_recorded(void *context, uint64_t offset, void *out, size_t size, kf_error *error) {
    passing *in = context;
    pthread_mutex_lock(&in->lock);
    KF_HEAP_APPEND(in->read, (kf_piece){offset, .size = size});
    pthread_mutex_unlock(&in->lock);
    return kf_file_read(in->scratch.descriptor, offset, out, size, error);
}

static uint64_t search_recorded(void *context, kf_range range, const char *const *needles) {
    passing *in = context;
    kf_search_answer answer = kf_search_question(range, needles);
    answer.skipped = in->layer->keeper->foresight.search(
        &(kf_workers){0}, (kf_range){&in->scratch, answer.offset, answer.size}, needles);
    pthread_mutex_lock(&in->lock);
    kf_kept_file *kept = kf_kept_file_of(in->file);
    KF_APPEND(&in->layer->layer.pool, kept->answers, answer);
    pthread_mutex_unlock(&in->lock);
    return answer.skipped;
}

static kf_status open_recorded(const kf_entry *file, kf_source *source, kf_error *error) {
    (void)error;
    static const kf_provider recorded = {.read = read_recorded};
    *source = (kf_source){file->size,
                          -1,
                          .provider = &recorded,
                          .provider_context = file->note,
                          .fast_search = search_recorded,
                          .fast_search_context = file->note};
    return KF_OK;
}

static kf_status rehearse(passing *in, kf_error *error) {
    kf_pool scratch = {0};
    const char *path = kf_pool_join(&scratch, "/", kf_file_name(in->file->name));
    kf_entry *alone = &(kf_entry){path, .kind = KF_NODE_FILE, .size = in->file->size, .note = in};
    kf_stack *stack = kf_stack_new(&scratch, "", open_recorded);
    const kf_status status = kf_stack_add(stack, &(kf_layer){.entries = {&alone, 1, 1}}, error);
    const kf_foresight *foresight = &in->layer->keeper->foresight;
    if (status == KF_OK)
        foresight->rehearse(foresight->context, kf_stack_tree(stack), path);
    kf_pool_free(&scratch);
    return status;
}

static int compare_pieces(const void *left, const void *right) {
    return KF_COMPARE(((const kf_piece *)left)->offset, ((const kf_piece *)right)->offset);
}

static kf_status keep_what_was_read(passing *in, kf_error *error) {
    kf_piece *read = in->read.items;
    if (in->read.count)
        qsort(read, in->read.count, sizeof *read, compare_pieces);
    for (size_t i = 0; i < in->read.count;) {
        const uint64_t start = read[i].offset;
        uint64_t end = start;
        for (; i < in->read.count && read[i].offset <= end + GAP; i++)
            end = KF_MAX(end, read[i].offset + read[i].size);
        kf_stream bytes = kf_stream_of_range((kf_range){&in->scratch, start, end - start});
        KF_TRY(kf_keep_piece(in->file, &bytes, start, end - start, error));
    }
    return KF_OK;
}

static kf_status keep_binary(passing *in, kf_stream *data, kf_error *error) {
    if (in->scratch.descriptor < 0 && (in->scratch.descriptor = kf_temporary_file_open()) < 0)
        return kf_lacks_temporary_folder(error);
    in->scratch.size = 0;
    for (size_t got = 1; got; in->scratch.size += got) {
        KF_TRY(kf_stream_read(data, in->buffer, sizeof in->buffer, &got, error));
        KF_TRY(kf_temporary_file_write(in->scratch.descriptor, in->scratch.size, in->buffer, got, error));
    }
    in->read.count = 0;
    KF_TRY(rehearse(in, error));
    return keep_what_was_read(in, error);
}

/* Of a file that is no binary. Its first bytes tell that it is none. */
static uint64_t size_to_keep(kf_keeper *keeper, const kf_entry *file, const kf_stream *data) {
    if (kf_list_matches(METADATA, file->name) && file->size <= KF_MAX_TABLE_BYTES)
        return file->size;
    if (!memchr(data->start, 0, data->start_size) && file->size <= SMALL_TEXT &&
        !kf_list_matches(NEVER_READ, file->name) &&
        atomic_fetch_add(&keeper->text_bytes, file->size) <= ALL_TEXT)
        return file->size;
    return file->is_executable || kf_is_named_as_binary(file->name) ? data->start_size : 0;
}

static kf_status take_member(void *context, const kf_member *member, kf_error *error) {
    passing *in = context;
    KF_TRY(kf_layer_add(&in->layer->layer, member, &in->file, error));
    if (!member->data || member->is_sparse || in->layer->tar.source)
        return KF_OK;
    if (member->size > in->allowed || member->offset > in->allowed - member->size)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it unpacks to more than the limit for a layer of its size");
    KF_TRY(kf_stream_peek(member->data, error));
    const bool is_binary = kf_identify(member->data->start, member->data->start_size) != KF_FORMAT_UNKNOWN;
    if (is_binary && member->size > SMALL_BINARY)
        return keep_binary(in, member->data, error);
    return kf_keep_piece(in->file, member->data, 0,
                         is_binary ? member->size : size_to_keep(in->layer->keeper, in->file, member->data),
                         error);
}

static kf_status take_tar(void *context, kf_stream *tar, kf_error *error) {
    passing *in = context;
    if (!tar->pull)
        in->layer->tar = tar->range;
    const kf_member_visitor visitor = {take_member, .context = in, .is_nested = true, .is_layer = true};
    return kf_is_tar(tar) ? kf_unpack(tar, &visitor, error) : KF_OK;
}

/* One that cannot be kept only makes a later read slower. */
static void add_bookmark(void *context, const kf_inflater *inflater, uint64_t decoded) {
    kf_kept_layer *layer = ((passing *)context)->layer;
    kf_piece bookmark = {decoded, .size = kf_inflater_saved_size};
    if (kf_keep_bytes(layer->keeper, inflater, kf_inflater_saved_size, &bookmark.kept_at, NULL) == KF_OK)
        KF_HEAP_APPEND(layer->bookmarks, bookmark);
}

kf_status kf_keep_layer(kf_keeper *keeper, const kf_blob *blob, kf_kept_layer **layer, kf_error *error) {
    *layer = kf_allocated(malloc(sizeof **layer));
    **layer = (kf_kept_layer){.keeper = keeper, .blob = blob, .lock = PTHREAD_MUTEX_INITIALIZER};
    passing *pass = kf_allocated(malloc(sizeof *pass));
    *pass = (passing){*layer,
                      {.descriptor = -1},
                      KF_MAX_EXPANSION_BASE + kf_blob_size(keeper->store, blob) * KF_MAX_EXPANSION,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    const kf_status status = kf_layer_read(
        keeper->store, blob, &(kf_layer_reader){take_tar, pass, .bookmark = add_bookmark}, error);
    kf_source_close(&pass->scratch);
    free(pass->read.items);
    free(pass);
    return status;
}

void kf_kept_layer_free(kf_kept_layer *layer) {
    if (!layer)
        return;
    free(layer->bookmarks.items);
    free(layer->inflater);
    kf_pool_free(&layer->layer.pool);
    free(layer);
}

const kf_layer *kf_kept_entries(const kf_kept_layer *layer) {
    return &layer->layer;
}
