#include "rewrite/repair/system.h"

#ifdef _WIN32

#include "base/windows.h"

uint64_t kf_available_memory(kf_pool *pool) {
    (void)pool;
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? memory.ullAvailPhys : UINT64_MAX;
}

/* Access lists are not read. Only the folders that the person's own variables name are searched. */
const char *kf_place_open_to_others(kf_pool *pool, const char *path) {
    (void)pool, (void)path;
    return NULL;
}

bool kf_have_same_owner(const char *path, const char *other) {
    (void)path, (void)other;
    return true;
}

#endif
