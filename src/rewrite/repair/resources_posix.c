#include "rewrite/system.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_FILE = 8192 };

/* A container or a Slurm job has a limit in its control group, or in one above that. */
static uint64_t limit_of_groups(kf_pool *pool, const char *line, const char *mount, const char *file) {
    uint64_t least = UINT64_MAX;
    const char *group = strchr(line, '/');
    for (size_t size = group ? strcspn(group, "\n") + 1 : 0; size--;) {
        if (group[size] != '/' && group[size] != '\n')
            continue;
        const uint64_t limit = strtoull(
            kf_pool_read(pool, kf_compose(pool, "%s%.*s/%s", mount, (int)size, group, file), LONGEST_FILE),
            NULL, 10);
        least = limit ? KF_MIN(least, limit) : least;
    }
    return least;
}

uint64_t kf_available_memory(kf_pool *pool) {
    const char *available = strstr(kf_pool_read(pool, "/proc/meminfo", LONGEST_FILE), "MemAvailable:");
    const char *groups = kf_pool_read(pool, "/proc/self/cgroup", LONGEST_FILE);
    const char *unified = strstr(groups, "0::");
    const char *separate = strstr(groups, ":memory:");
    const uint64_t limit =
        separate  ? limit_of_groups(pool, separate, "/sys/fs/cgroup/memory", "memory.limit_in_bytes")
        : unified ? limit_of_groups(pool, unified, "/sys/fs/cgroup", "memory.max")
                  : UINT64_MAX;
    return available ? KF_MIN(limit, strtoull(strchr(available, ':') + 1, NULL, 10) * 1024) : limit;
}
