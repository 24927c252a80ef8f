#include "rewrite/system.h"

#include "base/pattern.h"
#include "support/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static kf_status fail_at(const char *path, kf_error *error) {
    return errno == ENOMEM ? KF_FAIL_MEMORY(error)
                           : KF_FAIL(error, KF_ERROR_IO, "%s: %s", path, strerror(errno));
}

static int is_listed(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void remove_unless_locked(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        unlink(path);
    close(descriptor);
}

/* Takes `path` over. */
static kf_status add_node(char *path, bool follows, bool tidy, kf_disk_nodes *nodes, kf_error *error) {
    if (!path || !KF_PUSH(*nodes, (kf_disk_node){.path = path})) {
        free(path);
        return KF_FAIL_MEMORY(error);
    }
    kf_disk_node *node = &nodes->items[nodes->count - 1];
    struct stat about;
    if ((follows ? stat : lstat)(path, &about) != 0) {
        node->problem = errno;
        return KF_OK;
    }
    const kf_disk_node_kind kind = S_ISREG(about.st_mode)   ? KF_DISK_FILE
                                   : S_ISDIR(about.st_mode) ? KF_DISK_FOLDER
                                   : S_ISLNK(about.st_mode) ? KF_DISK_LINK
                                                            : KF_DISK_OTHER;
    *node = (kf_disk_node){path, kind, (uint64_t)about.st_size, about.st_dev, about.st_ino, 0};
    struct dirent **entries = NULL;
    const int count = kind == KF_DISK_FOLDER ? scandir(path, &entries, is_listed, compare_entries) : 0;
    node->problem = count < 0 ? errno : 0;
    kf_status status = KF_OK;
    for (int i = 0; i < count; free(entries[i++])) {
        char *inner = status == KF_OK ? kf_join_path(path, entries[i]->d_name) : NULL;
        if (inner && kf_pattern_matches(".*" KF_STAGED_SUFFIX, entries[i]->d_name)) {
            if (tidy)
                remove_unless_locked(inner);
            free(inner);
        } else if (status == KF_OK) {
            status = add_node(inner, false, tidy, nodes, error);
        }
    }
    free((void *)entries);
    return status;
}

kf_status kf_list_nodes(const char *path, bool tidy, kf_disk_nodes *nodes, kf_error *error) {
    return add_node(strdup(path), true, tidy, nodes, error);
}

/* The folder that holds `path`; NULL when memory runs out. */
static char *folder_of(const char *path, const char **name) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    while (size && path[size - 1] != '/')
        size--;
    *name = path + size;
    return size ? strndup(path, size) : strdup(".");
}

kf_status kf_resolve_path(const char *path, char **resolved, kf_error *error) {
    if ((*resolved = realpath(path, NULL)))
        return KF_OK;
    if (errno != ENOENT || !*path || strcmp(path, ".") == 0)
        return fail_at(path, error);
    const char *name;
    char *folder = folder_of(path, &name);
    char *above = NULL;
    kf_status status = folder ? kf_resolve_path(folder, &above, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK && !(*resolved = kf_join_path(above, name)))
        status = KF_FAIL_MEMORY(error);
    for (size_t size = *resolved ? strlen(*resolved) : 0; size > 1 && (*resolved)[size - 1] == '/';)
        (*resolved)[--size] = '\0';
    free(folder);
    free(above);
    return status;
}

bool kf_is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

kf_status kf_make_folders(const char *path, kf_error *error) {
    if (mkdir(path, ACCESSPERMS) == 0)
        return KF_OK;
    const int problem = errno;
    if (kf_is_folder(path))
        return KF_OK;
    errno = problem;
    if (problem != ENOENT || !*path || strcmp(path, ".") == 0)
        return fail_at(path, error);
    const char *name;
    char *folder = folder_of(path, &name);
    const kf_status status = folder ? kf_make_folders(folder, error) : KF_FAIL_MEMORY(error);
    free(folder);
    KF_TRY(status);
    return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? KF_OK : fail_at(path, error);
}

static kf_status replace_with_link(int (*make)(const char *, const char *), const char *target,
                                   const char *path, kf_error *error) {
    char *staged = kf_staged_path(path);
    if (!staged)
        return KF_FAIL_MEMORY(error);
    unlink(staged);
    const kf_status status =
        make(target, staged) == 0 && rename(staged, path) == 0 ? KF_OK : fail_at(path, error);
    /* Renaming onto another link to the same file leaves both names. */
    unlink(staged);
    free(staged);
    return status;
}

kf_status kf_copy_symbolic_link(const char *model, const char *path, kf_error *error) {
    return replace_with_link(kf_make_link_like, model, path, error);
}

kf_status kf_make_hard_link(const char *existing, const char *path, kf_error *error) {
    return replace_with_link(link, existing, path, error);
}

kf_status kf_rename_file(const char *from, const char *to, kf_error *error) {
    return rename(from, to) == 0 ? KF_OK : fail_at(to, error);
}

kf_status kf_remove_file(const char *path, kf_error *error) {
    return unlink(path) == 0 || errno == ENOENT ? KF_OK : fail_at(path, error);
}
