/* The trees whose files are on this machine's disks. */
#include "tree/roots.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A path that does not fit is left too long, so that the system refuses it. */
enum { DISK_PATH_SIZE = 2 * PATH_MAX };

static const char *on_disk(const kf_tree *tree, const char *path, char joined[DISK_PATH_SIZE]) {
    if (!kf_is_root(tree))
        return path;
    snprintf(joined, DISK_PATH_SIZE, "%s%s", tree->name, path);
    return joined;
}

/* /proc and /sys hold no programs, and reading their files has effects. */
static bool is_made_by_kernel(const char *folder, const struct stat *about) {
    struct statvfs system;
    return about->st_size == 0 && statvfs(folder, &system) == 0 && system.f_blocks == 0 &&
           system.f_files == 0 && (system.f_flag & ST_NOEXEC);
}

static kf_node stat_on_disk(const kf_tree *tree, const char *path, bool follows) {
    char joined[DISK_PATH_SIZE];
    path = on_disk(tree, path, joined);
    struct stat about;
    if ((follows ? stat(path, &about) : lstat(path, &about)) != 0)
        return kf_node_of_problem(errno);
    const kf_node_kind kind = S_ISREG(about.st_mode)                                       ? KF_NODE_FILE
                              : S_ISLNK(about.st_mode)                                     ? KF_NODE_LINK
                              : S_ISDIR(about.st_mode) && !is_made_by_kernel(path, &about) ? KF_NODE_FOLDER
                                                                                           : KF_NODE_SPECIAL;
    return (kf_node){kind, .identity = {about.st_dev, about.st_ino}, .size = (uint64_t)about.st_size,
                     .changed = about.st_ctime, .is_executable = about.st_mode & S_IXUSR};
}

static bool read_link_on_disk(const kf_tree *tree, const char *path, char target[PATH_MAX]) {
    char joined[DISK_PATH_SIZE];
    const ssize_t size = readlink(on_disk(tree, path, joined), target, PATH_MAX - 1);
    target[KF_MAX(size, 0)] = '\0';
    return size > 0;
}

static int list_on_disk(const kf_tree *tree, const char *folder, kf_pool *pool, kf_words *names) {
    char joined[DISK_PATH_SIZE];
    DIR *listing = opendir(on_disk(tree, folder, joined));
    if (!listing)
        return errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            KF_APPEND(pool, *names, kf_pool_copy(pool, entry->d_name, strlen(entry->d_name)));
    const int problem = errno;
    closedir(listing);
    return problem;
}

static kf_status open_on_disk(const kf_tree *tree, const char *path, kf_source *source, kf_error *error) {
    char joined[DISK_PATH_SIZE];
    return kf_source_open(on_disk(tree, path, joined), source, error);
}

static const kf_tree_kind disk = {stat_on_disk, read_link_on_disk, list_on_disk, open_on_disk};

const kf_tree kf_this_machine = {&disk, "", 0, NULL};

const kf_tree *kf_tree_of_folder(kf_pool *pool, const char *folder) {
    kf_tree *tree = kf_pool_allocate(pool, sizeof *tree);
    *tree = kf_tree_new(&disk, kf_compose(pool, "%s", folder));
    return tree;
}
