#include "rewrite/containers/modules.h"

#include "base/limits.h"
#include "formats/bundle.h"
#include "formats/decompress.h"
#include "support/hash.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAGIC_SIZE = sizeof KF_BUNDLE_MAGIC - 1, HEADER_SIZE = MAGIC_SIZE + 8, ENTRY_SIZE = 24 };
enum { ID_SIZE = 256, HASH_SIZE = 8, LONGEST_COMPRESSED_HEADER = 32 };

kf_status kf_bundle_measure(kf_range file, uint64_t offset, uint64_t *size, kf_error *error) {
    kf_contents unused = {0};
    uint64_t end = offset;
    kf_error cause;
    const kf_status status = kf_bundle_read(file, &end, (kf_module){0}, &unused, &cause);
    kf_contents_free(&unused);
    *size = status == KF_OK ? end - offset : 0;
    return status == KF_ERROR_IO ? KF_FAIL(error, status, "%s", cause.message) : KF_OK;
}

typedef struct entry {
    uint64_t offset, size, id_size;
    char id[ID_SIZE];
} entry;

typedef KF_ARRAY(entry) entries;

/* The reader made an image of each entry that has a GPU's target and some bytes, in order. */
static kf_status list_kept(kf_plan *plan, size_t module, kf_range plain, entries *kept, kf_error *error) {
    uint8_t bytes[HEADER_SIZE];
    KF_TRY(kf_read(plain, 0, bytes, HEADER_SIZE, "a bundle's header", error));
    uint64_t at = HEADER_SIZE;
    size_t image = 0;
    for (uint64_t left = kf_u64(bytes + MAGIC_SIZE); left; left--) {
        KF_TRY(kf_read(plain, at, bytes, ENTRY_SIZE, "a bundle's entry", error));
        entry each = {.offset = kf_u64(bytes), .size = kf_u64(bytes + 8), .id_size = kf_u64(bytes + 16)};
        if (each.id_size >= ID_SIZE || !kf_range_holds(plain, each.offset, each.size))
            return KF_DAMAGED(error, "an entry lies outside its bundle");
        KF_TRY(kf_read(plain, at + ENTRY_SIZE, each.id, (size_t)each.id_size, "a bundle's entry", error));
        at += ENTRY_SIZE + each.id_size;
        kf_target target;
        const bool is_image = kf_bundle_target(each.id, &target) && each.size;
        if (is_image && image == kf_plan_module(plan, module)->image_count)
            return KF_DAMAGED(error, "a bundle changed while it was being read");
        if (!(is_image && kf_plan_changes(plan, module)[image++].dropped))
            KF_APPEND(&plan->pool, *kept, each);
    }
    return KF_OK;
}

static void lay_out(kf_plan *plan, size_t module, kf_range plain, const entries *kept, kf_pieces *out) {
    size_t size = HEADER_SIZE + KF_SLIM_RECORD_SIZE;
    for (size_t i = 0; i < kept->count; i++)
        size += ENTRY_SIZE + (size_t)kept->items[i].id_size;
    size = (size_t)kf_align(size, KF_BUNDLE_ALIGNMENT);
    uint8_t *directory = kf_pool_allocate(&plan->pool, size);
    memcpy(directory, KF_BUNDLE_MAGIC, MAGIC_SIZE);
    kf_put(directory + MAGIC_SIZE, kept->count, 8);
    if (plan->modules[module].has_record)
        kf_slim_record_encode(&plan->record, directory + size - KF_SLIM_RECORD_SIZE);
    kf_pieces_add_bytes(out, directory, size);
    uint8_t *next = directory + HEADER_SIZE;
    for (const entry *each = kept->items; each && each < kept->items + kept->count; each++) {
        if (each->size)
            kf_pieces_pad_to(out, kf_align(out->size, KF_BUNDLE_ALIGNMENT));
        kf_put(next, out->size, 8);
        kf_put(next + 8, each->size, 8);
        kf_put(next + 16, each->id_size, 8);
        memcpy(next + ENTRY_SIZE, each->id, (size_t)each->id_size);
        next += ENTRY_SIZE + each->id_size;
        kf_pieces_add_range(out, plain, each->offset, each->size);
    }
}

static kf_status rebuild_plain(kf_plan *plan, size_t module, kf_range plain, kf_pieces *out,
                               kf_error *error) {
    entries kept = {0};
    KF_TRY(list_kept(plan, module, plain, &kept, error));
    lay_out(plan, module, plain, &kept, out);
    return KF_OK;
}

/* Version 1 of the header states the plain size, and the later ones the total size before it. */
static kf_status add_compressed(kf_plan *plan, const uint8_t *old_header, size_t header_size,
                                const uint8_t *plain, size_t size, kf_pieces *out, kf_error *error) {
    kf_payload payload;
    KF_TRY(kf_compress(KF_COMPRESSION_ZSTD, true, plain, size, plan->scratch, &payload, error));
    uint8_t *header = kf_pool_allocate(&plan->pool, header_size);
    const unsigned version = kf_u16(old_header + 4);
    const size_t width = version == 3 ? 8 : 4;
    memcpy(header, old_header, 8);
    kf_put(header + 8, header_size + payload.stored.size, width);
    kf_put(header + header_size - HASH_SIZE - width, size, width);
    uint8_t digest[KF_MD5_SIZE];
    kf_md5_of(plain, size, digest);
    memcpy(header + header_size - HASH_SIZE, digest, HASH_SIZE);
    kf_pieces_add_bytes(out, header, header_size);
    kf_pieces_add(out, (kf_piece){.range = payload.stored});
    return KF_OK;
}

static kf_status recompress(kf_plan *plan, size_t module, const uint8_t *header, size_t header_size,
                            const kf_source *plain, kf_error *error) {
    kf_pieces pieces = {0};
    kf_status status = rebuild_plain(plan, module, kf_range_of(plain), &pieces, error);
    uint8_t *joined = kf_allocated(malloc((size_t)pieces.size + 1));
    for (size_t i = 0, at = 0; status == KF_OK && i < pieces.list.count;
         at += pieces.list.items[i++].range.size)
        status = kf_piece_read(&pieces.list.items[i], 0, joined + at, (size_t)pieces.list.items[i].range.size,
                               error);
    if (status == KF_OK)
        status = add_compressed(plan, header, header_size, joined, (size_t)pieces.size,
                                &plan->modules[module].content, error);
    free(joined);
    kf_pieces_free(&pieces);
    return status;
}

kf_status kf_bundle_rebuild(kf_plan *plan, size_t module, kf_error *error) {
    kf_module_plan *own = &plan->modules[module];
    const kf_range bundle = {plan->file.source, own->offset, own->size};
    const kf_image *image = kf_plan_images(plan, module);
    if (image->compression == KF_COMPRESSION_NONE)
        return rebuild_plain(plan, module, bundle, &own->content, error);
    uint8_t header[LONGEST_COMPRESSED_HEADER];
    KF_TRY(kf_read_start(bundle, header, sizeof header, error));
    const size_t header_size = (size_t)(image->offset - bundle.offset);
    const uint8_t *sizes_end = header + header_size - HASH_SIZE;
    const uint64_t size = kf_u16(header + 4) == 3 ? kf_u64(sizes_end - 8) : kf_u32(sizes_end - 4);
    if (size > KF_MAX_IMAGE_BYTES)
        return KF_REFUSE(error, "a compressed bundle is past the limit for one image");
    uint8_t *bytes = kf_allocated(malloc((size_t)size + 1));
    const kf_source plain = kf_source_of_memory(bytes, (size_t)size);
    const kf_range stored = {bundle.source, image->offset, image->stored_size};
    kf_status status = kf_decompress(KF_COMPRESSION_ZSTD, stored, bytes, (size_t)size, error);
    if (status == KF_OK)
        status = recompress(plan, module, header, header_size, &plain, error);
    free(bytes);
    return status;
}
