#include "rewrite/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { ATTRIBUTES_SIZE = 65536 };

static kf_status fail_at(const char *what, kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "%s: %s", what, strerror(errno));
}

/* Capabilities and access lists are among them. Not every file system or user can set them. */
static kf_status copy_extended_attributes(int model, int descriptor, kf_error *error) {
    if (flistxattr(model, NULL, 0) <= 0)
        return KF_OK;
    char *names = malloc(2 * (size_t)ATTRIBUTES_SIZE);
    if (!names)
        return KF_FAIL_MEMORY(error);
    char *value = names + ATTRIBUTES_SIZE;
    const ssize_t size = flistxattr(model, names, ATTRIBUTES_SIZE);
    for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
        const ssize_t value_size = fgetxattr(model, names + at, value, ATTRIBUTES_SIZE);
        if (value_size >= 0)
            fsetxattr(descriptor, names + at, value, (size_t)value_size, 0);
    }
    free(names);
    return KF_OK;
}

kf_status kf_copy_file_attributes(int model, int descriptor, bool with_times, kf_error *error) {
    struct stat about;
    if (fstat(model, &about) != 0)
        return fail_at("cannot write", error);
    /* A file that gets another owner must not run with that owner's rights. */
    if (fchown(descriptor, about.st_uid, about.st_gid) != 0)
        about.st_mode &= ~(mode_t)(S_ISUID | S_ISGID);
    KF_TRY(copy_extended_attributes(model, descriptor, error));
    if (with_times)
        futimens(descriptor, (struct timespec[]){about.st_atim, about.st_mtim});
    return fchmod(descriptor, about.st_mode & ALLPERMS) == 0 ? KF_OK : fail_at("cannot write", error);
}

kf_status kf_copy_folder_attributes(const char *model, const char *path, kf_error *error) {
    struct stat about;
    if (stat(model, &about) != 0)
        return fail_at(model, error);
    if (chown(path, about.st_uid, about.st_gid) != 0)
        about.st_mode &= ~(mode_t)S_ISGID;
    utimensat(AT_FDCWD, path, (struct timespec[]){about.st_atim, about.st_mtim}, 0);
    return chmod(path, about.st_mode & ALLPERMS) == 0 ? KF_OK : fail_at(path, error);
}

int kf_make_link_like(const char *model, const char *path) {
    char target[PATH_MAX + 1] = {0};
    return readlink(model, target, PATH_MAX) < 0 ? -1 : symlink(target, path);
}
