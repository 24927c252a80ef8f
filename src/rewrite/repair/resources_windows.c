#include "rewrite/system.h"

#ifdef _WIN32

#include "base/windows.h"

uint64_t kf_available_memory(kf_pool *pool) {
    (void)pool;
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? memory.ullAvailPhys : UINT64_MAX;
}

#endif
