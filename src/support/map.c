#include "support/map.h"

#include <string.h>

typedef struct kf_map_slot {
    const void *key;
    uint32_t size, hash;
    void *value;
} slot;

/* FNV-1a, folded so that the low bits depend on all others. */
static uint32_t hash_of(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return (uint32_t)(hash ^ hash >> 32);
}

static slot *slot_for(const kf_map *map, slot wanted) {
    for (size_t i = wanted.hash;; i++) {
        slot *each = &map->slots[i & (map->capacity - 1)];
        if (!each->key || (each->hash == wanted.hash && each->size == wanted.size &&
                           memcmp(each->key, wanted.key, wanted.size) == 0))
            return each;
    }
}

static void grow(kf_pool *pool, kf_map *map) {
    const kf_map old = *map;
    map->capacity = KF_MAX(old.capacity * 2, 16);
    map->slots = kf_pool_allocate(pool, map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i]) = old.slots[i];
}

void *kf_map_get_bytes(const kf_map *map, const void *key, size_t size) {
    return map->count ? slot_for(map, (slot){key, (uint32_t)size, hash_of(key, size), NULL})->value : NULL;
}

void *kf_map_get(const kf_map *map, const char *key) {
    return kf_map_get_bytes(map, key, strlen(key));
}

void **kf_map_at_bytes(kf_pool *pool, kf_map *map, const void *key, size_t size) {
    if (map->count * 4 >= map->capacity * 3)
        grow(pool, map);
    const slot wanted = {key, (uint32_t)size, hash_of(key, size), NULL};
    slot *found = slot_for(map, wanted);
    if (!found->key) {
        *found = wanted;
        map->count++;
    }
    return &found->value;
}

void **kf_map_at(kf_pool *pool, kf_map *map, const char *key) {
    return kf_map_at_bytes(pool, map, key, strlen(key));
}

bool kf_map_add(kf_pool *pool, kf_map *map, const char *key) {
    void **value = kf_map_at(pool, map, key);
    const bool is_new = !*value;
    *value = (void *)key;
    return is_new;
}
