#include "rewrite/containers/modules.h"

#include "formats/fatbin.h"

#include <stdlib.h>
#include <string.h>

typedef struct entry {
    uint64_t offset, header_size, size;
    unsigned kind;
    size_t image; /* counted within the module; SIZE_MAX unless the entry is plainly that image */
} entry;

/* Steps to the next entry of a module. Its size is 0 past the last one. All zeros is the start. */
static kf_status next_entry(const kf_plan *plan, size_t module, entry *current, kf_error *error) {
    const kf_module_plan *own = &plan->modules[module];
    const uint64_t at = current->size ? current->offset + current->size : own->offset + KF_FATBIN_HEADER_SIZE;
    const uint64_t room = own->offset + own->size - at;
    *current = (entry){.offset = at, .image = SIZE_MAX};
    if (room == 0)
        return KF_OK;
    uint8_t bytes[KF_FATBIN_ENTRY_SIZE];
    KF_TRY(kf_read(plan->file, at, bytes, sizeof bytes, "a fatbin entry", error));
    kf_fatbin_entry parsed;
    if (!kf_fatbin_parse_entry(bytes, room, &parsed))
        return KF_DAMAGED(error, "a fatbin changed while it was being read");
    *current = (entry){at, parsed.image.offset, parsed.size, kf_u16(bytes + KF_ENTRY_KIND), SIZE_MAX};
    if (current->kind != KF_KIND_PTX && current->kind != KF_KIND_CUBIN && current->kind != KF_KIND_LTO)
        return KF_OK;
    for (size_t i = 0; i < kf_plan_module(plan, module)->image_count; i++)
        if (kf_plan_images(plan, module)[i].offset == at + current->header_size)
            current->image = i;
    return KF_OK;
}

kf_status kf_fatbin_entry_headers(const kf_plan *plan, size_t module, kf_range *headers, kf_error *error) {
    const size_t size = kf_plan_module(plan, module)->image_count * sizeof *headers;
    memset(headers, 0, size);
    entry each = {0};
    do {
        KF_TRY(next_entry(plan, module, &each, error));
        if (each.image != SIZE_MAX)
            headers[each.image] = (kf_range){plan->file.source, each.offset, each.header_size};
    } while (each.size && each.kind != KF_KIND_INDEX);
    if (each.size)
        memset(headers, 0, size);
    return KF_OK;
}

void kf_fatbin_add_entry(kf_pieces *entries, uint8_t *header, size_t header_size, kf_payload payload) {
    const bool compressed = payload.compression != KF_COMPRESSION_NONE;
    const uint64_t padded = kf_align(payload.stored.size, KF_FATBIN_ALIGNMENT);
    uint64_t flags = kf_u64(header + KF_ENTRY_FLAGS) & ~(uint64_t)(KF_FLAG_LZ4 | KF_FLAG_ZSTD);
    if (compressed)
        flags |= payload.compression == KF_COMPRESSION_ZSTD ? KF_FLAG_ZSTD : KF_FLAG_LZ4;
    kf_put(header + KF_ENTRY_FLAGS, flags, 8);
    kf_put(header + KF_ENTRY_HEADER_SIZE, header_size, 4);
    kf_put(header + KF_ENTRY_PAYLOAD_SIZE, padded, 8);
    kf_put(header + KF_ENTRY_COMPRESSED_SIZE, compressed ? payload.stored.size : 0, 4);
    kf_put(header + KF_ENTRY_DECOMPRESSED_SIZE, compressed ? payload.size : 0, 8);
    kf_pieces_add_bytes(entries, header, header_size);
    kf_pieces_add(entries, (kf_piece){.range = payload.stored});
    kf_pieces_pad_to(entries, entries->size + padded - payload.stored.size);
}

/* The record lengthens the header, whose parts are all reached through offsets. */
static kf_status add_changed_entry(kf_plan *plan, const entry *old, kf_payload recoded, bool with_record,
                                   kf_pieces *content, kf_error *error) {
    const size_t header_size = (size_t)old->header_size + (with_record ? KF_SLIM_RECORD_SIZE : 0);
    uint8_t *header = kf_pool_allocate(&plan->pool, header_size);
    KF_TRY(kf_read(plan->file, old->offset, header, (size_t)old->header_size, "a fatbin entry", error));
    if (with_record)
        kf_slim_record_encode(&plan->record, header + old->header_size);
    if (recoded.stored.source) {
        kf_fatbin_add_entry(content, header, header_size, recoded);
        return KF_OK;
    }
    kf_put(header + KF_ENTRY_HEADER_SIZE, header_size, 4);
    kf_pieces_add_bytes(content, header, header_size);
    kf_pieces_add_range(content, plan->file, old->offset + old->header_size, old->size - old->header_size);
    return KF_OK;
}

kf_status kf_fatbin_rebuild(kf_plan *plan, size_t module, kf_error *error) {
    kf_module_plan *own = &plan->modules[module];
    uint8_t *header = kf_pool_allocate(&plan->pool, KF_FATBIN_HEADER_SIZE + KF_SLIM_RECORD_SIZE);
    kf_pieces_add_bytes(&own->content, header, KF_FATBIN_HEADER_SIZE);
    bool record_is_due = own->has_record;
    entry each = {0};
    for (;;) {
        KF_TRY(next_entry(plan, module, &each, error));
        if (!each.size)
            break;
        const bool is_known = each.image != SIZE_MAX;
        const kf_image_plan change =
            is_known ? kf_plan_changes(plan, module)[each.image] : (kf_image_plan){0};
        if (change.dropped)
            continue;
        if (each.size % KF_FATBIN_ALIGNMENT)
            return KF_REFUSE(error, "a fatbin entry is not aligned");
        if (is_known && (record_is_due || change.recoded.stored.source))
            KF_TRY(add_changed_entry(plan, &each, change.recoded, record_is_due, &own->content, error));
        else
            kf_pieces_add_range(&own->content, plan->file, each.offset, each.size);
        record_is_due = false;
    }
    kf_pieces_add_all(&own->content, &own->added);
    memcpy(header, KF_FATBIN_SIGNATURE, sizeof KF_FATBIN_SIGNATURE - 1);
    kf_put(header + 8, own->content.size - KF_FATBIN_HEADER_SIZE, 8);
    if (record_is_due) {
        kf_slim_record_encode(&plan->record, header + KF_FATBIN_HEADER_SIZE);
        kf_pieces_add_bytes(&own->content, header + KF_FATBIN_HEADER_SIZE, KF_SLIM_RECORD_SIZE);
    }
    return KF_OK;
}
