#include "base/array.h"

#include "base/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool kf_array_reserve(void *items_address, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted <= *capacity)
        return true;
    const size_t grown = KF_MAX(wanted, *capacity * 2 + 4);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = wanted <= SIZE_MAX / 2 / item_size ? realloc(items, grown * item_size) : NULL;
    if (!items) {
        kf_error_set(NULL, KF_ERROR_MEMORY, "out of memory");
        return false;
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

int kf_compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
