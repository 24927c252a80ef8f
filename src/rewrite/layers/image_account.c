/* What an image weighs, and what takes its room. */
#include "rewrite/layers/new_image.h"

#include <stdlib.h>
#include <string.h>

/* A file of no package counts for a folder above it, such as /usr/local/cuda-12.4. */
static const char *part_of(kf_pool *pool, const kf_layer_entry *entry) {
    enum { FOLDERS_NAMED = 3 };
    if (!entry->path)
        return "files that later layers hide";
    if (entry->package)
        return entry->package;
    const char *name = entry->path + 1;
    const char *end = name + strcspn(name, "/");
    for (int i = 1; i < FOLDERS_NAMED && *end && strchr(end + 1, '/'); i++)
        end = strchr(end + 1, '/');
    return kf_compose(pool, "/%.*s", (int)(end - name), name);
}

static int compare_remainders(const void *left, const void *right) {
    const kf_remainder *a = *(kf_remainder *const *)left;
    const kf_remainder *b = *(kf_remainder *const *)right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->name, b->name);
}

static void add_entry(kf_new_image *image, kf_map *parts, const kf_layer_entry *entry) {
    kf_change *change = image->whole.change;
    const uint64_t size = kf_layer_entry_size(entry);
    change->image->unpacked_before += entry->header.size;
    change->image->unpacked_after += size;
    if (!size)
        return;
    const char *name = part_of(&image->pool, entry);
    void **known = kf_map_at(&image->pool, parts, name);
    if (!*known) {
        kf_remainder *part = *known = kf_pool_allocate(&change->pool, sizeof *part);
        part->name = kf_pool_string(&change->pool, name);
        KF_APPEND(&change->pool, change->image->remains, part);
    }
    kf_remainder *part = *known;
    part->bytes += size;
    part->code_bytes += entry->file ? KF_MIN(entry->file->change.code_bytes, size) : 0;
}

void kf_account_for_image(kf_new_image *image) {
    kf_change *change = image->whole.change;
    kf_image_account *account = change->image = kf_pool_allocate(&change->pool, sizeof *account);
    kf_map parts = {0};
    account->layers = image->layers.count;
    for (size_t l = 0; l < image->layers.count; l++) {
        kf_new_layer *layer = image->layers.items[l];
        change->bytes_before += layer->old.size;
        change->bytes_after += layer->result.size;
        account->rewritten_layers += layer->is_rewritten;
        account->is_compressed |= layer->old.compression != KF_LAYERS_PLAIN;
        for (size_t i = 0; i < layer->tar.entries.count; i++)
            add_entry(image, &parts, layer->tar.entries.items[i]);
        kf_tar_layer_report(&layer->tar);
    }
    if (account->remains.count)
        qsort((void *)account->remains.items, account->remains.count, sizeof(kf_remainder *),
              compare_remainders);
    change->fate = account->rewritten_layers ? KF_FATE_REWRITTEN : KF_FATE_UNCHANGED;
}
