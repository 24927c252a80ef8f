/* Growing arrays. All zeros is an empty array, and free(array.items) releases one. */
#ifndef KF_BASE_ARRAY_H
#define KF_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define KF_COUNT(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))
#define KF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KF_ARRAY(type)                                                                                       \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `wanted` items behind the pointer at `items_address`. False when memory runs out. */
bool kf_array_reserve(void *items_address, size_t *capacity, size_t wanted, size_t item_size);

/* Orders an array of strings, for qsort and bsearch. */
int kf_compare_strings(const void *a, const void *b);

#define KF_RESERVE(array, wanted)                                                                            \
    kf_array_reserve(&(array).items, &(array).capacity, wanted,                                              \
                     sizeof *(array).items) /* NOLINT(bugprone-sizeof-expression) */

/* Appends a value. False when memory runs out. */
#define KF_PUSH(array, ...)                                                                                  \
    (KF_RESERVE(array, (array).count + 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#endif
