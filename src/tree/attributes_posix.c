#include "tree/attributes.h"

#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { ATTRIBUTES_SIZE = 65536 };

static kf_status fail_at(const char *what, kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "%s: %s", what, strerror(errno));
}

/* Capabilities and access lists are among them. Not every file system or user can set them. */
static void copy_extended_attributes(int model, int descriptor) {
    if (flistxattr(model, NULL, 0) <= 0)
        return;
    char *names = kf_allocated(malloc(2 * (size_t)ATTRIBUTES_SIZE));
    char *value = names + ATTRIBUTES_SIZE;
    const ssize_t size = flistxattr(model, names, ATTRIBUTES_SIZE);
    for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
        const ssize_t value_size = fgetxattr(model, names + at, value, ATTRIBUTES_SIZE);
        if (value_size >= 0)
            fsetxattr(descriptor, names + at, value, (size_t)value_size, 0);
    }
    free(names);
}

/* The rights, from 0 to 7, that the owner of a file would have if it were someone else's. */
static mode_t rights_of_former_owner(const struct stat *file) {
    enum { ENTRY_SIZE = 16384, MOST_GROUPS = 1024 };
    const mode_t of_group = file->st_mode >> 3 & S_IRWXO;
    const mode_t of_others = file->st_mode & S_IRWXO;
    struct passwd entry;
    struct passwd *owner = NULL;
    char text[ENTRY_SIZE];
    getpwuid_r(file->st_uid, &entry, text, sizeof text, &owner);
    /* An unknown user is likely a member, but must be able to use the file even if not. */
    if (!owner)
        return of_group & (of_others | S_IWOTH);
    gid_t groups[MOST_GROUPS];
    int count = MOST_GROUPS;
    getgrouplist(owner->pw_name, owner->pw_gid, groups, &count);
    for (int i = 0; i < count && i < MOST_GROUPS; i++)
        if (groups[i] == file->st_gid)
            return of_group;
    return of_others;
}

static kf_status require_same_access(const struct stat *old, const struct stat *now, kf_error *error) {
    if (now->st_gid != old->st_gid && ((old->st_mode >> 3 ^ old->st_mode) & S_IRWXO))
        return KF_FAIL(error, KF_ERROR_IO, "it would lose its group, %u; run this as a member of that group",
                       (unsigned)old->st_gid);
    if (now->st_uid != old->st_uid && old->st_uid != 0 &&
        (old->st_mode >> 6 & S_IRWXO & ~rights_of_former_owner(old)))
        return KF_FAIL(error, KF_ERROR_IO,
                       "its owner, user %u, would lose access to it; run this as that user",
                       (unsigned)old->st_uid);
    return KF_OK;
}

kf_status kf_copy_file_attributes(int model, int descriptor, kf_likeness likeness, kf_error *error) {
    struct stat about;
    struct stat now;
    if (fstat(model, &about) != 0)
        return fail_at("cannot write", error);
    if (fchown(descriptor, about.st_uid, about.st_gid) != 0) {
        /* A file that gets another owner or group must not run with their rights. */
        about.st_mode &= ~(mode_t)(S_ISUID | (fchown(descriptor, (uid_t)-1, about.st_gid) ? S_ISGID : 0));
        if (likeness == KF_AS_REPLACEMENT && fstat(descriptor, &now) == 0)
            KF_TRY(require_same_access(&about, &now, error));
    }
    copy_extended_attributes(model, descriptor);
    if (likeness == KF_AS_COPY)
        futimens(descriptor, (struct timespec[]){about.st_atim, about.st_mtim});
    return fchmod(descriptor, about.st_mode & ALLPERMS) == 0 ? KF_OK : fail_at("cannot write", error);
}

kf_status kf_copy_folder_attributes(const char *model, const char *path, kf_error *error) {
    struct stat about;
    if (stat(model, &about) != 0)
        return fail_at(model, error);
    if (chown(path, about.st_uid, about.st_gid) != 0 && chown(path, (uid_t)-1, about.st_gid) != 0)
        about.st_mode &= ~(mode_t)S_ISGID;
    utimensat(AT_FDCWD, path, (struct timespec[]){about.st_atim, about.st_mtim}, 0);
    return chmod(path, about.st_mode & ALLPERMS) == 0 ? KF_OK : fail_at(path, error);
}

int64_t kf_time_written(const struct stat *about) {
    return (int64_t)((uint64_t)about->st_mtim.tv_sec * 1000000000 + (uint64_t)about->st_mtim.tv_nsec);
}

int kf_make_link_like(const char *model, const char *target, const char *path) {
    char same[PATH_MAX + 1] = {0};
    return !target && readlink(model, same, PATH_MAX) < 0 ? -1 : symlink(target ? target : same, path);
}

/* Not every C library has renameat2. */
enum { NO_REPLACE = 1, EXCHANGE = 2 };

int kf_rename_to_new_name(const char *from, const char *to) {
    return (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE);
}

int kf_swap_names(const char *a, const char *b) {
    return (int)syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, EXCHANGE);
}
