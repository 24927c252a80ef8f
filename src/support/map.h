/* A hash table in a pool. All zeros is an empty one. Keys are not copied, so they must outlive it. */
#ifndef KF_SUPPORT_MAP_H
#define KF_SUPPORT_MAP_H

#include "support/pool.h"

typedef struct kf_map {
    struct kf_map_slot *slots;
    size_t count, capacity;
} kf_map;

/* NULL when the key has no value. */
void *kf_map_get(const kf_map *map, const char *key);
void *kf_map_get_bytes(const kf_map *map, const void *key, size_t size);

/* Where the key's value is kept, which holds NULL for a new key. It moves at the next addition. */
void **kf_map_at(kf_pool *pool, kf_map *map, const char *key);
void **kf_map_at_bytes(kf_pool *pool, kf_map *map, const void *key, size_t size);

/* Uses the map as a set. False when it has the key already. */
bool kf_map_add(kf_pool *pool, kf_map *map, const char *key);

#endif
