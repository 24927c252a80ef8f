#include "scan/walk.h"

#include "environment/installed.h"
#include "support/names.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct identity {
    uint64_t inode, device;
} identity;

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(identity));
}

static kf_status meet(kf_walk *walk, const struct stat *about, bool *is_new, kf_error *error) {
    identity *key = malloc(sizeof *key);
    if (!key)
        return KF_FAIL_MEMORY(error);
    *key = (identity){about->st_ino, about->st_dev};
    identity *const *node = tsearch(key, &walk->seen, compare_identities);
    *is_new = node && *node == key;
    if (!*is_new)
        free(key);
    return node ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status add_copy(kf_walk *walk, kf_found found, bool is_link, kf_error *error) {
    found.path = strdup(found.path);
    if (found.path && (is_link ? KF_PUSH(walk->links, found) : KF_PUSH(walk->files, found)))
        return KF_OK;
    free(found.path);
    return KF_FAIL_MEMORY(error);
}

static kf_status take(kf_walk *walk, kf_found found, const struct stat *about, kf_error *error);

static kf_status take_entry(kf_walk *walk, kf_found found, kf_error *error) {
    bool excluded;
    KF_TRY(kf_path_matches(&walk->inputs->exclude, found.path + found.filtered_from, &excluded, error));
    if (excluded)
        return KF_OK;
    struct stat about;
    found.problem = lstat(found.path, &about) == 0 ? 0 : errno;
    if (found.problem || S_ISLNK(about.st_mode))
        return add_copy(walk, found, !found.problem, error);
    return take(walk, found, &about, error);
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static kf_status take_folder(kf_walk *walk, kf_found folder, kf_error *error) {
    /* /proc and /sys hold no programs, and reading their files has effects. */
    struct statvfs system;
    if (!folder.named && statvfs(folder.path, &system) == 0 && system.f_blocks == 0 && system.f_files == 0 &&
        (system.f_flag & ST_NOEXEC))
        return KF_OK;
    struct dirent **entries;
    const int count = scandir(folder.path, &entries, is_child, alphasort);
    if (count < 0) {
        folder.problem = errno;
        return add_copy(walk, folder, false, error);
    }
    kf_status status = KF_OK;
    for (int i = 0; i < count; i++) {
        const kf_found child = {kf_join_path(folder.path, entries[i]->d_name), folder.filtered_from,
                                folder.input, false, 0};
        if (status == KF_OK)
            status = child.path ? take_entry(walk, child, error) : KF_FAIL_MEMORY(error);
        free(child.path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static kf_status take(kf_walk *walk, kf_found found, const struct stat *about, kf_error *error) {
    bool is_new;
    KF_TRY(meet(walk, about, &is_new, error));
    if (is_new && S_ISDIR(about->st_mode))
        return take_folder(walk, found, error);
    return is_new && (found.named || S_ISREG(about->st_mode)) ? add_copy(walk, found, false, error) : KF_OK;
}

/* A link to a folder above an input is a loop, and would also bring in everything beside that input. */
static kf_status fence_in(kf_walk *walk, const char *input, kf_error *error) {
    char *path = realpath(input, NULL);
    kf_status status = path || errno != ENOMEM ? KF_OK : KF_FAIL_MEMORY(error);
    for (char *slash; status == KF_OK && path && (slash = strrchr(path, '/'));) {
        struct stat about;
        bool is_new;
        *slash = '\0';
        if (stat(*path ? path : "/", &about) == 0)
            status = meet(walk, &about, &is_new, error);
    }
    free(path);
    return status;
}

static kf_status take_input(kf_walk *walk, size_t input, kf_error *error) {
    const char *path = walk->inputs->paths.items[input];
    kf_found found = {(char *)path, (size_t)(kf_file_name(path) - path), input, true, 0};
    if (strcmp(path, "-") == 0)
        return add_copy(walk, found, false, error);
    struct stat about;
    found.problem = stat(path, &about) == 0 ? 0 : errno;
    if (found.problem)
        return add_copy(walk, found, false, error);
    /* Patterns see a file's whole path, and in a folder what lies below it. */
    found.filtered_from = S_ISDIR(about.st_mode) ? strlen(path) : 0;
    return take(walk, found, &about, error);
}

/* Images often lack a package's caches and headers, which does not matter. A library that is gone does,
 * unless it is listed outside the packages' folder: `pip install --target` gets those paths wrong. */
static kf_status take_listed(kf_walk *walk, const char *path, kf_error *error) {
    const bool must_exist = kf_is_named_as_binary(path) && !strstr(path, "/../");
    if (!must_exist && access(path, F_OK) != 0 && errno == ENOENT)
        return KF_OK;
    return take_entry(walk, (kf_found){(char *)path, 0, walk->inputs->paths.count, false, 0}, error);
}

kf_status kf_walk_inputs(const kf_inputs *inputs, kf_walk *walk, kf_error *error) {
    *walk = (kf_walk){.inputs = inputs};
    for (size_t i = 0; i < inputs->paths.count; i++)
        KF_TRY(take_input(walk, i, error));
    for (size_t i = 0; inputs->installed && i < inputs->installed->paths.count; i++)
        KF_TRY(take_listed(walk, inputs->installed->paths.items[i], error));
    for (size_t i = 0; walk->links.count && i < inputs->paths.count; i++)
        KF_TRY(fence_in(walk, inputs->paths.items[i], error));
    for (size_t i = 0; i < walk->links.count; i++) {
        struct stat about;
        if (stat(walk->links.items[i].path, &about) == 0)
            KF_TRY(take(walk, walk->links.items[i], &about, error));
    }
    return KF_OK;
}

kf_status kf_walk_add(kf_walk *walk, const char *path, size_t input, kf_error *error) {
    struct stat about;
    const kf_found found = {(char *)path, 0, input, false, stat(path, &about) == 0 ? 0 : errno};
    return found.problem ? add_copy(walk, found, false, error) : take(walk, found, &about, error);
}

void kf_walk_free(kf_walk *walk) {
    for (size_t i = 0; i < walk->files.count; i++)
        free(walk->files.items[i].path);
    for (size_t i = 0; i < walk->links.count; i++)
        free(walk->links.items[i].path);
    free(walk->files.items);
    free(walk->links.items);
    tdestroy(walk->seen, free);
}
