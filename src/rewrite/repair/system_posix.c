#include "rewrite/repair/system.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LONGEST_FILE = 8192, MOST_LINKS = 40 };

/* The kernel's files have no size, so a tree does not read them. */
static const char *kernel_text(kf_pool *pool, const char *path) {
    char *text = kf_pool_allocate(pool, LONGEST_FILE + 1);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, LONGEST_FILE, file)] = '\0';
        fclose(file);
    }
    return text;
}

/* A container or a Slurm job has a limit in its control group, or in one above that. */
static uint64_t limit_of_groups(kf_pool *pool, const char *line, const char *mount, const char *file) {
    uint64_t least = UINT64_MAX;
    const char *group = strchr(line, '/');
    for (size_t size = group ? strcspn(group, "\n") + 1 : 0; size--;) {
        if (group[size] != '/' && group[size] != '\n')
            continue;
        const uint64_t limit = strtoull(
            kernel_text(pool, kf_compose(pool, "%s%.*s/%s", mount, (int)size, group, file)), NULL, 10);
        least = limit ? KF_MIN(least, limit) : least;
    }
    return least;
}

uint64_t kf_available_memory(kf_pool *pool) {
    const char *available = strstr(kernel_text(pool, "/proc/meminfo"), "MemAvailable:");
    const char *groups = kernel_text(pool, "/proc/self/cgroup");
    const char *unified = strstr(groups, "0::");
    const char *separate = strstr(groups, ":memory:");
    const uint64_t limit =
        separate  ? limit_of_groups(pool, separate, "/sys/fs/cgroup/memory", "memory.limit_in_bytes")
        : unified ? limit_of_groups(pool, unified, "/sys/fs/cgroup", "memory.max")
                  : UINT64_MAX;
    return available ? KF_MIN(limit, strtoull(strchr(available, ':') + 1, NULL, 10) * 1024) : limit;
}

/* Many systems give each user a group of the same name, and let that group write to the user's files. */
static bool group_is_only_owner(const struct stat *about) {
    char user_text[LONGEST_FILE];
    char group_text[LONGEST_FILE];
    struct passwd user_entry;
    struct group group_entry;
    struct passwd *user = NULL;
    struct group *group = NULL;
    getpwuid_r(about->st_uid, &user_entry, user_text, sizeof user_text, &user);
    getgrgid_r(about->st_gid, &group_entry, group_text, sizeof group_text, &group);
    if (!user || !group || user->pw_gid != about->st_gid || strcmp(user->pw_name, group->gr_name) != 0)
        return false;
    for (char *const *member = group->gr_mem; *member; member++)
        if (strcmp(*member, user->pw_name) != 0)
            return false;
    return true;
}

/* With an access list, the group's bits are the most that any user on the list may do. */
static bool others_may_write(const char *path, const struct stat *about) {
    return (about->st_mode & S_IWOTH) ||
           ((about->st_mode & S_IWGRP) &&
            (lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0 || !group_is_only_owner(about)));
}

/* In a sticky folder, others cannot replace what is ours. They can add a name for any file, though, so a path
 * may only pass through it. */
static bool is_open(const char *path, const struct stat *about, bool holds_end) {
    if (about->st_uid != 0 && about->st_uid != geteuid())
        return true;
    const bool protects_names = S_ISDIR(about->st_mode) && (about->st_mode & S_ISVTX) && !holds_end;
    return !S_ISLNK(about->st_mode) && !protects_names && others_may_write(path, about);
}

/* Takes each step as the kernel would, since a folder that only a link passes through counts too. */
const char *kf_place_open_to_others(kf_pool *pool, const char *path) {
    char text[PATH_MAX];
    if (*path != '/' && !getcwd(text, sizeof text))
        return path;
    const char *rest = kf_compose(pool, "./%s/%s", *path == '/' ? "" : text, path);
    const char *folder = "/";
    struct stat about;
    for (int links = 0; *(rest += strspn(rest, "/"));) {
        const size_t size = strcspn(rest, "/");
        const char *step = kf_tidy_path((char *)kf_compose(pool, "%s/%.*s", folder, (int)size, rest));
        rest += size;
        if (lstat(step, &about) != 0)
            return errno == ENOENT ? NULL : step;
        if (is_open(step, &about, false))
            return step;
        if (S_ISLNK(about.st_mode)) {
            const ssize_t length = readlink(step, text, sizeof text);
            if (length <= 0 || ++links > MOST_LINKS)
                return step;
            rest = kf_compose(pool, "%.*s%s", (int)length, text, rest);
            step = *rest == '/' ? "/" : folder;
        }
        folder = S_ISREG(about.st_mode) ? folder : step;
    }
    return lstat(folder, &about) != 0 || is_open(folder, &about, true) ? folder : NULL;
}

bool kf_have_same_owner(const char *path, const char *other) {
    struct stat first;
    struct stat second;
    return lstat(path, &first) == 0 && lstat(other, &second) == 0 && first.st_uid == second.st_uid;
}
