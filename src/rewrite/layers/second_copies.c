/* Copies of CUDA's libraries that nothing loads, as where an image has a toolkit and also NVIDIA's wheels.
 * Names alone show whether there can be any. Only then is the image read as `doctor` reads it. */
#include "rewrite/layers/new_image.h"

#include "loader/gpu_libraries.h"
#include "packages/inventory.h"
#include "rewrite/layers/loaded_libraries.h"

#include <stdlib.h>
#include <string.h>

typedef KF_ARRAY(const kf_layer_entry *) copies;

/* "libcublas" for libcublas.so.12.4; NULL for a file that is none of CUDA's libraries. */
static const char *library_of(kf_pool *pool, const kf_layer_entry *entry) {
    if (!entry->path || !entry->file->rewrite)
        return NULL;
    const char *name = kf_file_name(entry->path);
    const char *end = strstr(name, ".so");
    return end && kf_cuda_library_named(name) && !strstr(entry->path, "/stubs/")
               ? kf_pool_copy(pool, name, (size_t)(end - name))
               : NULL;
}

static bool is_in_wheel(const kf_layer_entry *copy) {
    return strstr(copy->path, "-packages/");
}

/* A package may open its own copy by its path, as Triton does CUPTI. */
static bool is_private(const kf_layer_entry *copy) {
    return is_in_wheel(copy) && !strstr(copy->path, "-packages/nvidia/");
}

static bool may_stand_in(const kf_layer_entry *other, const kf_layer_entry *copy) {
    return other != copy && !is_private(copy) && !(is_private(other) && is_in_wheel(copy));
}

typedef struct search {
    kf_pool pool;
    kf_map by_library; /* of copies */
    copies suspects;
    kf_words paths; /* of those */
    kf_loaded_libraries found;
} search;

static const copies *copies_like(search *state, const kf_layer_entry *copy) {
    return kf_map_get(&state->by_library, library_of(&state->pool, copy));
}

static void find_suspects(search *state, const kf_new_image *image) {
    copies all = {0};
    for (size_t l = 0; l < image->layers.count; l++)
        for (size_t i = 0; i < image->layers.items[l]->tar.files.count; i++) {
            const kf_layer_entry *entry = image->layers.items[l]->tar.files.items[i];
            const char *library = library_of(&state->pool, entry);
            if (!library)
                continue;
            void **same = kf_map_at(&state->pool, &state->by_library, library);
            *same = *same ? *same : kf_pool_allocate(&state->pool, sizeof(copies));
            if (((copies *)*same)->count < KF_MOST_NAMESAKES)
                KF_APPEND(&state->pool, *(copies *)*same, entry);
            KF_APPEND(&state->pool, all, entry);
        }
    for (size_t i = 0; i < all.count; i++) {
        const copies *same = copies_like(state, all.items[i]);
        bool has_other = false;
        for (size_t o = 0; o < same->count; o++)
            has_other |= may_stand_in(same->items[o], all.items[i]) &&
                         strcmp(same->items[o]->path, all.items[i]->path) != 0;
        if (has_other) {
            KF_APPEND(&state->pool, state->suspects, all.items[i]);
            KF_APPEND(&state->pool, state->paths, all.items[i]->path);
        }
    }
}

/* 2 for a file that is loaded, and 1 for one beside such a file, which some function may open later. */
static int use_of(search *state, const kf_layer_entry *copy) {
    return kf_map_get(&state->found.loaded, copy->path)
               ? 2
               : kf_map_get(&state->found.loaded, kf_pool_folder(&state->pool, copy->path)) != NULL;
}

static int compare_copies(const void *left, const void *right) {
    const kf_second_copy *a = left;
    const kf_second_copy *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : strcmp(a->path, b->path);
}

static void add_if_unused(search *state, const kf_layer_entry *copy, kf_change *change) {
    const copies *same = copies_like(state, copy);
    for (size_t o = 0; kf_map_get(&state->found.present, copy->path) && o < same->count; o++)
        if (may_stand_in(same->items[o], copy) && use_of(state, same->items[o]) > use_of(state, copy)) {
            KF_APPEND(&change->pool, change->image->second_copies,
                      (kf_second_copy){kf_pool_string(&change->pool, copy->path),
                                       kf_pool_string(&change->pool, same->items[o]->path),
                                       kf_layer_entry_size(copy)});
            return;
        }
}

void kf_find_second_copies(const kf_new_image *image, const char *path) {
    kf_change *change = image->whole.change;
    search state = {0};
    kf_error cause;
    find_suspects(&state, image);
    if (state.suspects.count &&
        kf_find_loaded_libraries(&state.pool, path, image->whole.rewriter->options->setups.items,
                                 &state.paths, &state.found, &cause) != KF_OK)
        kf_text_add(&change->warning, "It was not searched for second copies of CUDA's libraries: %s.",
                    cause.message);
    else
        for (size_t i = 0; i < state.suspects.count; i++)
            add_if_unused(&state, state.suspects.items[i], change);
    if (change->image->second_copies.count)
        qsort(change->image->second_copies.items, change->image->second_copies.count, sizeof(kf_second_copy),
              compare_copies);
    kf_pool_free(&state.pool);
}
