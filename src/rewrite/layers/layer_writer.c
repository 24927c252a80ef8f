/* A layer's result: its own bytes, but for the files that change and the sizes in their headers. */
#include "rewrite/layers/layer.h"

#include "rewrite/system_packages.h"

static bool is_changed(const kf_layer_file *file) {
    return file && (file->is_removed || file->edited || file->change.fate == KF_FATE_REWRITTEN);
}

bool kf_tar_layer_changes(const kf_tar_layer *layer) {
    for (size_t i = 0; i < layer->files.count; i++)
        if (is_changed(layer->files.items[i]->file))
            return true;
    return false;
}

uint64_t kf_layer_entry_size(const kf_layer_entry *entry) {
    if (!is_changed(entry->file))
        return entry->header.size;
    return entry->file->is_removed ? 0 : entry->file->digest.size;
}

static kf_status add_changed_entry(kf_tar_layer *layer, const kf_layer_entry *entry, kf_pieces *output,
                                   kf_error *error) {
    const kf_layer_file *file = entry->file;
    const size_t size = (size_t)(file->data - file->start);
    uint8_t *blocks = kf_pool_allocate(&layer->pool, size);
    KF_TRY(kf_read(kf_range_of(&layer->bytes), file->start, blocks, size, "a header", error));
    if (!kf_tar_header_resize(&entry->header, blocks, file->digest.size))
        return KF_REFUSE(error, "the header of %s has no room for its new size", entry->header.name);
    kf_pieces_add_bytes(output, blocks, size);
    if (file->edited)
        kf_pieces_add_bytes(output, file->edited, file->digest.size);
    else
        kf_pieces_add(output, (kf_piece){.range = file->stored});
    kf_pieces_pad_to(output, kf_align(output->size, KF_TAR_BLOCK));
    return KF_OK;
}

kf_status kf_tar_layer_lay_out(kf_tar_layer *layer, kf_pieces *output, kf_error *error) {
    const kf_range bytes = kf_range_of(&layer->bytes);
    uint64_t copied = 0;
    for (size_t i = 0; i < layer->files.count; i++) {
        const kf_layer_entry *entry = layer->files.items[i];
        if (!is_changed(entry->file))
            continue;
        kf_pieces_add_range(output, bytes, copied, entry->file->start - copied);
        copied = KF_MIN(kf_align(entry->file->data + entry->header.size, KF_TAR_BLOCK), layer->size);
        if (!entry->file->is_removed)
            KF_TRY(add_changed_entry(layer, entry, output, error));
    }
    kf_pieces_add_range(output, bytes, copied, layer->size - copied);
    layer->is_stale = false;
    return KF_OK;
}

/* A tar file has no holes. */
void kf_tar_layer_report(kf_tar_layer *layer) {
    kf_change *whole = layer->whole->change;
    for (size_t i = 0; i < layer->files.count; i++) {
        const kf_layer_entry *entry = layer->files.items[i];
        kf_change *own = &entry->file->change;
        if (own->fate == KF_FATE_NO_CODE)
            continue;
        if (entry->file->is_unused)
            kf_mark_unused_code_file(own, entry->file->is_removed);
        if (entry->is_dpkgs && own->fate != KF_FATE_UNCHANGED)
            kf_warn_of_owner(&own->warning, "dpkg", entry->package);
        own->may_not_run &= entry->path != NULL;
        own->hole_bytes = 0;
        own->path = kf_pool_string(&whole->pool, own->path);
        own->package = kf_pool_string(&whole->pool, entry->package);
        kf_change_absorb(whole, own);
        KF_APPEND(&whole->pool, whole->members, *own);
        *own = (kf_change){0};
    }
}
