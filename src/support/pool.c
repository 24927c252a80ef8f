#include "support/pool.h"

#include "base/limits.h"
#include "base/words.h"
#include "formats/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Blocks double in size, so that a scratch pool for one path is cheap. When fuzzing, each allocation has a
 * block of its own, so that the sanitizer sees an overrun. */
enum { FIRST_BLOCK = 128, LARGEST_BLOCK = KF_OR_WHEN_FUZZING(64 * 1024, 0) };

typedef struct kf_pool_block {
    struct kf_pool_block *older;
    size_t used, size;
    _Alignas(max_align_t) char bytes[];
} block;

void *kf_pool_allocate(kf_pool *pool, size_t size) {
    size = (size_t)kf_align(size, _Alignof(max_align_t));
    block *newest = pool->newest;
    if (!newest || size > newest->size - newest->used) {
        const size_t usual = KF_MIN(newest ? 2 * newest->size : FIRST_BLOCK, (size_t)LARGEST_BLOCK);
        const size_t room = KF_MAX(size, usual);
        newest = kf_allocated(calloc(1, sizeof *newest + room));
        newest->older = pool->newest;
        newest->size = room;
        pool->newest = newest;
    }
    newest->used += size;
    return newest->bytes + newest->used - size;
}

const char *kf_compose(kf_pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        kf_out_of_memory();
    char *text = kf_pool_allocate(pool, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *kf_pool_copy(kf_pool *pool, const char *bytes, size_t size) {
    return memcpy(kf_pool_allocate(pool, size + 1), bytes, size);
}

const char *kf_pool_string(kf_pool *pool, const char *text) {
    return text ? kf_pool_copy(pool, text, strlen(text)) : NULL;
}

const char *kf_pool_take(kf_pool *pool, kf_text *text) {
    const char *copy = kf_pool_copy(pool, kf_text_string(text), text->size);
    kf_text_free(text);
    return copy;
}

const char *kf_pool_folder(kf_pool *pool, const char *path) {
    const size_t size = (size_t)(kf_file_name(path) - path);
    return size ? kf_pool_copy(pool, path, size - (size > 1)) : ".";
}

const char *kf_pool_join(kf_pool *pool, const char *folder, const char *name) {
    const size_t size = strlen(folder);
    char *path = kf_pool_allocate(pool, size + strlen(name) + 2);
    stpcpy(stpcpy(stpcpy(path, folder), *kf_file_name(folder) ? "/" : ""), name);
    return path;
}

const char *kf_small_letters(kf_pool *pool, const char *text) {
    char *small = kf_pool_allocate(pool, strlen(text) + 1);
    for (size_t i = 0; text[i]; i++)
        small[i] = kf_lower(text[i]);
    return small;
}

const char *kf_pool_list(kf_pool *pool, const kf_words *words, size_t most) {
    const char *list = "";
    for (size_t i = 0; i < KF_MIN(words->count, most); i++)
        list = kf_compose(pool, "%s%s%s", list, kf_list_separator(i, words->count), words->items[i]);
    return words->count > most ? kf_compose(pool, "%s and %zu more", list, words->count - most) : list;
}

kf_words kf_pool_split(kf_pool *pool, const char *text, const char *separators) {
    kf_words words = {0};
    for (size_t size; text && *(text += strspn(text, separators)); text += size)
        KF_APPEND(pool, words, kf_pool_copy(pool, text, size = strcspn(text, separators)));
    return words;
}

void kf_pool_add_once(kf_pool *pool, kf_words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return;
    KF_APPEND(pool, *words, word);
}

void kf_pool_grow(kf_pool *pool, void *items_address, size_t *capacity, size_t item_size) {
    const size_t grown = *capacity * 2 + 4;
    void *larger = kf_pool_allocate(pool, grown * item_size);
    void *items;
    memcpy(&items, items_address, sizeof items);
    if (items)
        memcpy(larger, items, *capacity * item_size);
    memcpy(items_address, &larger, sizeof larger);
    *capacity = grown;
}

void kf_pool_merge(kf_pool *pool, kf_pool *other) {
    block **end = &other->newest;
    while (*end)
        end = &(*end)->older;
    /* The block that `pool` is filling stays first. */
    block **place = pool->newest ? &pool->newest->older : &pool->newest;
    *end = *place;
    *place = other->newest;
    *other = (kf_pool){0};
}

void kf_pool_free(kf_pool *pool) {
    for (block *each = pool->newest, *older; each; each = older) {
        older = each->older;
        free(each);
    }
    *pool = (kf_pool){0};
}
