/* Memory that is released all at once, which is how the command owns what it keeps. All zeros is an empty
 * pool. One thread uses it at a time. No call fails; see memory.h. */
#ifndef KF_SUPPORT_POOL_H
#define KF_SUPPORT_POOL_H

#include "support/memory.h"
#include "support/names.h"

typedef struct kf_pool {
    struct kf_pool_block *newest;
} kf_pool;

/* Zeroed memory. */
void *kf_pool_allocate(kf_pool *pool, size_t size);

const char *kf_compose(kf_pool *pool, const char *format, ...) KF_PRINTF(2);
const char *kf_pool_copy(kf_pool *pool, const char *bytes, size_t size);

/* A copy of a string. NULL for NULL. */
const char *kf_pool_string(kf_pool *pool, const char *text);

/* Moves a string into the pool, and leaves `text` empty. */
const char *kf_pool_take(kf_pool *pool, kf_text *text);

/* The folder that holds `path`. */
const char *kf_pool_folder(kf_pool *pool, const char *path);

/* "FOLDER/NAME", with one slash between. */
const char *kf_pool_join(kf_pool *pool, const char *folder, const char *name);

const char *kf_small_letters(kf_pool *pool, const char *text);

/* "a, b and c". Past `most` words, "a, b and 5 more". */
const char *kf_pool_list(kf_pool *pool, const kf_words *words, size_t most);

/* The parts of `text`, which may be NULL, between any of the separators. Empty parts are left out. */
kf_words kf_pool_split(kf_pool *pool, const char *text, const char *separators);

/* Adds a word unless the list has it. */
void kf_pool_add_once(kf_pool *pool, kf_words *words, const char *word);

void kf_pool_grow(kf_pool *pool, void *items_address, size_t *capacity, size_t item_size);

/* Appends a value to a KF_ARRAY that lives in the pool. */
#define KF_APPEND(pool, array, ...)                                                                          \
    (void)((array).count < (array).capacity                                                                  \
               ? (void)0                                                                                     \
               : kf_pool_grow(pool, &(array).items, &(array).capacity,                                       \
                              sizeof *(array).items /* NOLINT(bugprone-sizeof-expression) */),               \
           (array).items[(array).count++] = (__VA_ARGS__))

/* Hands all that `other` holds to `pool`, as when a thread's results join the others. */
void kf_pool_merge(kf_pool *pool, kf_pool *other);

void kf_pool_free(kf_pool *pool);

#endif
