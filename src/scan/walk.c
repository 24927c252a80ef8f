#include "scan/walk.h"

#include "packages/installed.h"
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
    char first_path[]; /* empty unless --include needs it */
} identity;

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(identity));
}

/* Remembers a file or folder. When it is met again, its name in `found`, which may be NULL, becomes an alias.
 */
static kf_status meet(kf_walk *walk, const kf_found *found, const struct stat *about, bool *is_new,
                      kf_error *error) {
    const char *path = found && walk->inputs->include.count ? found->path : "";
    identity *key = malloc(sizeof *key + strlen(path) + 1);
    if (!key)
        return KF_FAIL_MEMORY(error);
    *key = (identity){about->st_ino, about->st_dev};
    memcpy(key->first_path, path, strlen(path) + 1);
    identity *const *node = tsearch(key, &walk->seen, compare_identities);
    *is_new = node && *node == key;
    if (!*is_new)
        free(key);
    if (!node)
        return KF_FAIL_MEMORY(error);
    if (*is_new || !*path || !*(*node)->first_path)
        return KF_OK;
    return kf_aliases_add(
        &walk->aliases,
        (kf_alias){strdup((*node)->first_path), strdup(path), found->filtered_from, found->input}, error);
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
    KF_TRY(meet(walk, &found, about, &is_new, error));
    if (is_new && S_ISDIR(about->st_mode))
        return take_folder(walk, found, error);
    return is_new && (found.named || S_ISREG(about->st_mode)) ? add_copy(walk, found, false, error) : KF_OK;
}

/* A link to a folder above an input is a loop, and would also bring in everything beside that input. */
static kf_status mark_parents_as_met(kf_walk *walk, const char *input, kf_error *error) {
    char *path = realpath(input, NULL);
    kf_status status = path || errno != ENOMEM ? KF_OK : KF_FAIL_MEMORY(error);
    for (char *slash; status == KF_OK && path && (slash = strrchr(path, '/'));) {
        struct stat about;
        bool is_new;
        *slash = '\0';
        if (stat(*path ? path : "/", &about) == 0)
            status = meet(walk, NULL, &about, &is_new, error);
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

/* Images often lack a package's caches and headers, so only a missing library is an error. Paths outside the
 * packages' folder are exempt, because `pip install --target` records them wrongly. */
static kf_status take_listed(kf_walk *walk, const char *path, kf_error *error) {
    const bool must_exist = kf_is_named_as_binary(path) && !strstr(path, "/../");
    if (!must_exist && access(path, F_OK) != 0 && errno == ENOENT)
        return KF_OK;
    return take_entry(walk, (kf_found){(char *)path, 0, walk->inputs->paths.count, false, 0}, error);
}

/* A link to nothing is passed over, but one that cannot be followed may hide a library. */
static kf_status follow_link(kf_walk *walk, kf_found link, kf_error *error) {
    struct stat about;
    if (stat(link.path, &about) == 0)
        return take(walk, link, &about, error);
    link.problem = errno;
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? KF_OK : add_copy(walk, link, false, error);
}

static kf_status choose_included_name(const kf_walk *walk, kf_found *file, kf_error *error) {
    bool wanted;
    kf_alias other = {0};
    KF_TRY(kf_name_is_wanted(walk->inputs, file->path + file->filtered_from, &wanted, error));
    if (!wanted)
        KF_TRY(kf_aliases_find_wanted(&walk->aliases, walk->inputs, file->path, &other, error));
    if (other.name) {
        free(file->path);
        *file = (kf_found){other.name, other.filtered_from, other.input, file->named, file->problem};
    }
    return KF_OK;
}

kf_status kf_walk_inputs(const kf_inputs *inputs, kf_walk *walk, kf_error *error) {
    *walk = (kf_walk){.inputs = inputs};
    for (size_t i = 0; i < inputs->paths.count; i++)
        KF_TRY(take_input(walk, i, error));
    for (size_t i = 0; inputs->installed && i < inputs->installed->paths.count; i++)
        KF_TRY(take_listed(walk, inputs->installed->paths.items[i], error));
    for (size_t i = 0; walk->links.count && i < inputs->paths.count; i++)
        KF_TRY(mark_parents_as_met(walk, inputs->paths.items[i], error));
    for (size_t i = 0; i < walk->links.count; i++)
        KF_TRY(follow_link(walk, walk->links.items[i], error));
    kf_aliases_sort(&walk->aliases);
    for (size_t i = 0; walk->aliases.count && i < walk->files.count; i++)
        KF_TRY(choose_included_name(walk, &walk->files.items[i], error));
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
    kf_aliases_free(&walk->aliases);
    free(walk->files.items);
    free(walk->links.items);
    tdestroy(walk->seen, free);
}
