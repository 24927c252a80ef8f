#include "machine/system.h"

#ifndef _WIN32

#include "machine/sysfs_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int kf_sysfs_open_root(const char *root) {
    return open(*root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool kf_sysfs_exists(int folder, const char *path) {
    return faccessat(folder, path, F_OK, 0) == 0;
}

bool kf_sysfs_is_denied(int folder, const char *path) {
    return faccessat(folder, path, R_OK | W_OK, 0) != 0 && (errno == EACCES || errno == EPERM);
}

bool kf_sysfs_is_denied_by_cgroup(int folder, const char *path) {
    return kf_sysfs_is_denied(folder, path) && errno == EPERM;
}

bool kf_sysfs_read(int folder, const char *path, char *text, size_t size) {
    const int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    text[got > 0 ? got : 0] = '\0';
    return got > 0;
}

long kf_sysfs_number(int folder, const char *path, long otherwise) {
    char text[32];
    char *end;
    kf_sysfs_read(folder, path, text, sizeof text);
    const long number = strtol(text, &end, 0);
    return end == text ? otherwise : number;
}

DIR *kf_sysfs_list(int folder, const char *path) {
    const int file = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = file < 0 ? NULL : fdopendir(file);
    if (file >= 0 && !listing)
        close(file);
    return listing;
}

#endif
