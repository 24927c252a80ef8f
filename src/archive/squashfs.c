/* libsquashfs reads the tables. A file's blocks are followed here, since the library's reader starts from the
 * first block at every call. */
#include "archive/formats.h"

#include "archive/squashfs_library.h"
#include "base/array.h"
#include "base/limits.h"
#include "support/names.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Small files share blocks with their neighbours, so each thread takes a run of them. */
enum { RUN_ENTRIES = 256, RUN_BYTES = 8 * KF_MIB };

typedef struct entry {
    const char *path;
    sqfs_inode_generic_t *inode; /* NULL for a further name of a file */
    size_t first_name;           /* that file's entry */
} entry;

typedef struct kf_squashfs {
    kf_pool pool;
    kf_source source;
    const kf_member_visitor *visitor;
    kf_squashfs_file file;
    sqfs_super_t super;
    sqfs_compressor_t *decoder;
    sqfs_dir_reader_t *folders;
    sqfs_frag_table_t *fragments;
    KF_ARRAY(entry) entries;
    uint32_t *entry_of_inode; /* 1 + its index; 0 until it is met */
    uint64_t table_bytes;
    KF_ARRAY(size_t) run_ends;
} image;

static bool is_of_type(const entry *each, SQFS_INODE_TYPE basic) {
    return each->inode && (each->inode->base.type == basic ||
                           each->inode->base.type == basic + (SQFS_INODE_EXT_DIR - SQFS_INODE_DIR));
}

static uint64_t size_of(const entry *each) {
    sqfs_u64 size = 0;
    if (is_of_type(each, SQFS_INODE_FILE))
        kf_sqfs.inode_get_file_size(each->inode, &size);
    return size;
}

/* Takes the inode over. An inode is kept only once, so a folder that holds itself is not followed. */
static kf_status add_entry(image *in, const char *path, sqfs_inode_generic_t *inode, kf_error *error) {
    KF_HEAP_APPEND(in->entries, (entry){path, inode, 0});
    const uint32_t number = inode->base.inode_number;
    if (number > in->super.inode_count)
        return kf_squashfs_status(SQFS_ERROR_CORRUPTED, error);
    in->table_bytes += strlen(path) + inode->payload_bytes_available;
    if (in->entries.count > KF_MAX_IMAGE_FILES || in->table_bytes > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it is past the limit of %d files, or that for one table",
                       KF_MAX_IMAGE_FILES);
    if (in->entry_of_inode[number]) {
        in->entries.items[in->entries.count - 1] = (entry){path, NULL, in->entry_of_inode[number] - 1};
        kf_sqfs.free(inode);
    } else {
        in->entry_of_inode[number] = (uint32_t)in->entries.count;
    }
    return kf_require_short_name(path, error);
}

static kf_status list_folder(image *in, entry folder, kf_error *error) {
    KF_TRY(kf_squashfs_status(kf_sqfs.dir_reader_open_dir(in->folders, folder.inode, 0), error));
    for (;;) {
        sqfs_dir_entry_t *named;
        sqfs_inode_generic_t *inode;
        const int result = kf_sqfs.dir_reader_read(in->folders, &named);
        if (result != 0)
            return kf_squashfs_status(result, error);
        const char *path = kf_pool_join(&in->pool, folder.path, (const char *)named->name);
        kf_sqfs.free(named);
        KF_TRY(kf_squashfs_status(kf_sqfs.dir_reader_get_inode(in->folders, &inode), error));
        KF_TRY(add_entry(in, path, inode, error));
    }
}

static kf_status list_entries(image *in, kf_error *error) {
    sqfs_inode_generic_t *root;
    KF_TRY(kf_squashfs_status(kf_sqfs.dir_reader_get_root_inode(in->folders, &root), error));
    KF_TRY(add_entry(in, "", root, error));
    KF_TRY(list_folder(in, in->entries.items[0], error));
    uint64_t bytes = 0;
    for (size_t i = 1, start = 0; i < in->entries.count; i++) {
        if (is_of_type(&in->entries.items[i], SQFS_INODE_DIR))
            KF_TRY(list_folder(in, in->entries.items[i], error));
        bytes += size_of(&in->entries.items[i]);
        if (bytes < RUN_BYTES && i - start < RUN_ENTRIES && i + 1 < in->entries.count)
            continue;
        KF_APPEND(&in->pool, in->run_ends, i + 1);
        start = i;
        bytes = 0;
    }
    return KF_OK;
}

/* One thread's buffers, and its place in a file. */
typedef struct reading {
    const image *in;
    sqfs_compressor_t *decoder;
    uint8_t *stored, *block;
    uint64_t block_offset; /* of the block that is held; 0 for none */
    size_t block_size;
    const sqfs_inode_generic_t *inode;
    size_t next_block;
    sqfs_u64 next_offset, left;
    kf_view unread;
} reading;

static kf_status load_block(reading *read, uint64_t offset, uint32_t size_and_flag, kf_error *error) {
    const uint32_t size = SQFS_ON_DISK_BLOCK_SIZE(size_and_flag);
    const uint32_t room = read->in->super.block_size;
    if (size && offset && offset == read->block_offset)
        return KF_OK;
    if (size > room)
        return kf_squashfs_status(SQFS_ERROR_CORRUPTED, error);
    read->block_offset = 0;
    read->block_size = size ? size : room;
    if (size == 0) { /* a hole */
        memset(read->block, 0, room);
        return KF_OK;
    }
    const bool compressed = SQFS_IS_BLOCK_COMPRESSED(size_and_flag);
    KF_TRY(kf_read(read->in->file.range, offset, compressed ? read->stored : read->block, size, "a block",
                   error));
    if (compressed) {
        const sqfs_s32 result = read->decoder->do_block(read->decoder, read->stored, size, read->block, room);
        KF_TRY(kf_squashfs_status(result, error));
        read->block_size = (size_t)result;
    }
    read->block_offset = offset;
    return KF_OK;
}

/* What is left after a file's whole blocks lies in a fragment, which is a block that files share. */
static kf_status read_next_piece(reading *read, kf_error *error) {
    sqfs_u32 start = 0;
    if (read->next_block < sqfs_inode_get_file_block_count(read->inode)) {
        const uint32_t size = read->inode->extra[read->next_block++];
        KF_TRY(load_block(read, read->next_offset, size, error));
        read->next_offset += SQFS_ON_DISK_BLOCK_SIZE(size);
    } else {
        sqfs_u32 index;
        sqfs_fragment_t fragment;
        kf_sqfs.inode_get_frag_location(read->inode, &index, &start);
        KF_TRY(kf_squashfs_status(kf_sqfs.frag_table_lookup(read->in->fragments, index, &fragment), error));
        KF_TRY(load_block(read, fragment.start_offset, fragment.size, error));
    }
    const size_t size = (size_t)KF_MIN(read->left, read->in->super.block_size);
    if ((uint64_t)start + size > read->block_size)
        return kf_squashfs_status(SQFS_ERROR_CORRUPTED, error);
    read->unread = (kf_view){read->block + start, size, NULL};
    read->left -= size;
    return KF_OK;
}

static kf_status pull_file(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    reading *read = context;
    *got = 0;
    if (read->unread.size == 0 && read->left)
        KF_TRY(read_next_piece(read, error));
    *got = KF_MIN(size, read->unread.size);
    memcpy(out, read->unread.bytes, *got);
    read->unread = (kf_view){read->unread.bytes + *got, read->unread.size - *got, NULL};
    return KF_OK;
}

static void rewind_file(reading *read, const entry *each) {
    read->inode = each->inode;
    read->next_block = 0;
    read->left = size_of(each);
    read->unread = (kf_view){read->block, 0, NULL};
    kf_sqfs.inode_get_file_block_start(each->inode, &read->next_offset);
}

static kf_status visit_entry(reading *read, const entry *each, kf_error *error) {
    kf_stream data = {.pull = pull_file, .context = read};
    kf_member member = {.name = each->path, .may_be_linked = true, .has_no_checksum = true};
    char target[KF_MAX_MEMBER_NAME];
    if (!each->inode) {
        member.hard_link = read->in->entries.items[each->first_name].path;
    } else if (is_of_type(each, SQFS_INODE_SLINK)) {
        const size_t size = KF_MIN(each->inode->data.slink.target_size, sizeof target - 1);
        memcpy(target, each->inode->extra, size);
        target[size] = '\0';
        member.symbolic_link = target;
    } else if (is_of_type(each, SQFS_INODE_FILE)) {
        rewind_file(read, each);
        member.size = read->in->visitor->is_layer ? size_of(each) : 0;
        member.offset = (uint64_t)(each - read->in->entries.items);
        member.written = each->inode->base.mod_time;
        member.is_executable = each->inode->base.mode & SQFS_INODE_OWNER_X;
        member.data = &data;
    } else if (read->in->visitor->is_layer) {
        member.is_folder = is_of_type(each, SQFS_INODE_DIR);
    } else {
        return KF_OK;
    }
    return read->in->visitor->visit(read->in->visitor->context, &member, error);
}

static kf_status visit_run(void *context, size_t run, kf_error *error) {
    const image *in = context;
    uint8_t *buffers = kf_allocated(malloc(2 * (size_t)in->super.block_size));
    reading read = {.in = in, .stored = buffers, .block = buffers + in->super.block_size};
    kf_status status = kf_squashfs_decoder_new(&in->super, &read.decoder, error);
    for (size_t i = run ? in->run_ends.items[run - 1] : 0; status == KF_OK && i < in->run_ends.items[run];
         i++)
        status = visit_entry(&read, &in->entries.items[i], error);
    sqfs_destroy(read.decoder);
    free(buffers);
    return status;
}

static kf_status open_image(image *in, kf_error *error) {
    KF_TRY(kf_squashfs_status(kf_sqfs.super_read(&in->super, &in->file.base), error));
    kf_range used;
    KF_TRY(kf_slice(in->file.range, 0, in->super.bytes_used, "the squashfs image", &used, error));
    if (KF_MAX(in->super.inode_count, in->super.fragment_entry_count) > KF_MAX_IMAGE_FILES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d files", KF_MAX_IMAGE_FILES);
    KF_TRY(kf_squashfs_decoder_new(&in->super, &in->decoder, error));
    in->folders = kf_allocated(kf_sqfs.dir_reader_create(&in->super, in->decoder, &in->file.base, 0));
    in->fragments = kf_allocated(kf_sqfs.frag_table_create(0));
    in->entry_of_inode =
        kf_pool_allocate(&in->pool, ((size_t)in->super.inode_count + 1) * sizeof *in->entry_of_inode);
    return kf_squashfs_status(kf_sqfs.frag_table_read(in->fragments, &in->file.base, &in->super, in->decoder),
                              error);
}

kf_status kf_squashfs_open(kf_range range, kf_squashfs **opened, kf_error *error) {
    KF_TRY(kf_squashfs_load(error));
    image *in = *opened = kf_allocated(calloc(1, sizeof *in));
    in->source = kf_source_of_range(range);
    in->file = kf_squashfs_file_of(kf_range_of(&in->source));
    KF_TRY(open_image(in, error));
    return list_entries(in, error);
}

void kf_squashfs_close(kf_squashfs *in) {
    if (!in)
        return;
    for (size_t i = 0; i < in->entries.count; i++)
        kf_sqfs.free(in->entries.items[i].inode);
    free(in->entries.items);
    kf_pool_free(&in->pool);
    sqfs_destroy(in->fragments);
    sqfs_destroy(in->folders);
    sqfs_destroy(in->decoder);
    free(in);
}

static kf_status visit_all(image *in, const kf_member_visitor *visitor, kf_error *error) {
    in->visitor = visitor;
    return kf_for_each(visitor->workers, in->run_ends.count, visit_run, in, error);
}

kf_status kf_squashfs_list(kf_squashfs *in, const kf_member_visitor *visitor, kf_error *error) {
    kf_member_visitor in_order = *visitor;
    in_order.workers = &(kf_workers){0};
    in_order.is_layer = true;
    return visit_all(in, &in_order, error);
}

kf_status kf_read_squashfs(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    image *in = NULL;
    kf_status status = kf_squashfs_open(stream->range, &in, error);
    if (status == KF_OK)
        status = visit_all(in, visitor, error);
    kf_squashfs_close(in);
    return status;
}

typedef struct open_file {
    reading read;
    const entry *file;
    pthread_mutex_t lock;
} open_file;

/* Whole blocks are passed over by their sizes alone. */
static kf_status seek(open_file *own, uint64_t offset, kf_error *error) {
    reading *read = &own->read;
    const uint64_t size = size_of(own->file);
    const uint32_t block_size = read->in->super.block_size;
    if (offset < size - read->left - read->unread.size)
        rewind_file(read, own->file);
    while (offset >= size - read->left + block_size &&
           read->next_block < sqfs_inode_get_file_block_count(read->inode)) {
        const uint32_t stored = read->inode->extra[read->next_block++];
        read->next_offset += SQFS_ON_DISK_BLOCK_SIZE(stored);
        read->left -= block_size;
    }
    while (offset >= size - read->left)
        KF_TRY(read_next_piece(read, error));
    const size_t wanted = (size_t)(size - read->left - offset);
    read->unread = (kf_view){read->unread.bytes + read->unread.size - wanted, wanted, NULL};
    return KF_OK;
}

static kf_status read_at(void *context, uint64_t offset, void *out, size_t size, kf_error *error) {
    open_file *own = context;
    kf_stream rest = {.pull = pull_file, .context = &own->read};
    pthread_mutex_lock(&own->lock);
    kf_status status = size ? seek(own, offset, error) : KF_OK;
    if (status == KF_OK)
        status = kf_stream_read(&rest, out, size, &size, error);
    if (status != KF_OK)
        rewind_file(&own->read, own->file);
    pthread_mutex_unlock(&own->lock);
    return status;
}

static void close_file(void *context) {
    sqfs_destroy(((open_file *)context)->read.decoder);
    free(context);
}

kf_status kf_squashfs_open_file(const kf_squashfs *in, uint64_t number, kf_source *source, kf_error *error) {
    static const kf_provider provider = {read_at, close_file};
    sqfs_compressor_t *decoder;
    KF_TRY(kf_squashfs_decoder_new(&in->super, &decoder, error));
    open_file *own = kf_allocated(malloc(sizeof *own + 2 * (size_t)in->super.block_size));
    uint8_t *buffers = (uint8_t *)(own + 1);
    *own = (open_file){{in, decoder, buffers, .block = buffers + in->super.block_size},
                       &in->entries.items[number],
                       PTHREAD_MUTEX_INITIALIZER};
    rewind_file(&own->read, own->file);
    *source = (kf_source){size_of(own->file), -1, .provider = &provider, .provider_context = own};
    return KF_OK;
}
