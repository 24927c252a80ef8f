#include "watch/recorder/handles.h"

#include <sched.h>
#include <string.h>

enum { SETS = 1 << 13, WAYS = 8, TEXT_BYTES = 8 << 20 };

typedef struct entry {
    const void *handle;
    kf_origin origin;
} entry;

static entry entries[SETS][WAYS]; /* the newest of each set comes first */
static char texts[TEXT_BYTES + KF_LOG_TEXT_SIZE];
static uint64_t texts_written = 1;
static bool is_locked;

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        sched_yield();
}

void kf_unlock_handles(void) {
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

/* The last way, where the set does not have it. */
static size_t way_of(const entry *set, const void *handle) {
    size_t way = 0;
    while (way < WAYS - 1 && set[way].handle != handle)
        way++;
    return way;
}

void kf_remember(const void *handle, kf_origin origin) {
    entry *set = entries[kf_hash_of(handle) % SETS];
    lock();
    memmove(set + 1, set, way_of(set, handle) * sizeof *set);
    *set = (entry){handle, origin};
    kf_unlock_handles();
}

kf_origin kf_recall(const void *handle) {
    const entry *set = entries[kf_hash_of(handle) % SETS];
    lock();
    const entry found = set[way_of(set, handle)];
    kf_unlock_handles();
    return found.handle == handle ? found.origin : (kf_origin){0};
}

uint64_t kf_keep_text(const char *text) {
    const size_t size = strnlen(text, KF_LOG_TEXT_SIZE - 1);
    lock();
    const uint64_t kept = texts_written;
    char *place = memcpy(texts + kept % TEXT_BYTES, text, size);
    place[size] = '\0';
    texts_written += size + 1;
    kf_unlock_handles();
    return kept;
}

const char *kf_kept_text(uint64_t kept, char buffer[KF_LOG_TEXT_SIZE]) {
    lock();
    const char *text = kept && texts_written - kept < TEXT_BYTES ? texts + kept % TEXT_BYTES : "";
    memcpy(buffer, text, strlen(text) + 1);
    kf_unlock_handles();
    return buffer;
}
