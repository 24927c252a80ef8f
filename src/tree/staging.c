#include "tree/staging.h"

#include "base/pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define SUFFIX ".kernfit-part"
#define FOLDER_SUFFIX ".d"

enum { MOST_RUNS = 1000, LONGEST_NAME = NAME_MAX - (int)sizeof "..1000" SUFFIX FOLDER_SUFFIX };

static kf_status cannot_write(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "cannot write: %s", strerror(errno));
}

kf_status kf_changed_meanwhile(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "another program changed it meanwhile, and that change was kept");
}

static kf_stamp stamp_from(const struct stat *about) {
    return (kf_stamp){{about->st_dev, about->st_ino}, (uint64_t)about->st_size, kf_time_written(about)};
}

kf_stamp kf_stamp_of(const char *path) {
    struct stat about;
    return lstat(path, &about) == 0 ? stamp_from(&about) : (kf_stamp){0};
}

kf_stamp kf_stamp_of_open(int descriptor) {
    struct stat about;
    return fstat(descriptor, &about) == 0 ? stamp_from(&about) : (kf_stamp){0};
}

static bool are_equal(kf_stamp a, kf_stamp b) {
    return kf_is_same_file(a.identity, b.identity) && a.size == b.size && a.written == b.written;
}

bool kf_has_stamp(const char *path, kf_stamp stamp) {
    return are_equal(kf_stamp_of(path), stamp);
}

kf_status kf_require_stamp(const char *path, kf_stamp stamp, kf_error *error) {
    return kf_has_stamp(path, stamp) ? KF_OK : kf_changed_meanwhile(error);
}

static bool is_locked_by_another(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void kf_take_turn(int descriptor) {
    enum { ATTEMPTS = 5000, PAUSE_NANOSECONDS = 2000000 };
    for (int i = 0; i < ATTEMPTS && is_locked_by_another(descriptor); i++)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

static bool has_name(int descriptor, const char *path) {
    return kf_is_same_file(kf_stamp_of_open(descriptor).identity, kf_stamp_of(path).identity);
}

bool kf_is_staged(const char *path) {
    const char *name = kf_file_name(path);
    return kf_pattern_matches(".*" SUFFIX, name) || kf_pattern_matches(".*" SUFFIX FOLDER_SUFFIX, name);
}

void kf_remove_if_abandoned(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 ? errno == ELOOP : !is_locked_by_another(descriptor) && has_name(descriptor, path))
        unlink(path);
    if (descriptor >= 0)
        close(descriptor);
}

/* Runs that write to one place at once get a number each. Nothing that is there is ever written through. */
static int make_hidden(const char *path, kf_maker *make, const void *context, kf_leftover **made) {
    const char *name = kf_file_name(path);
    const size_t size = strlen(name);
    int result = -1;
    errno = EEXIST;
    for (int run = 0; run < MOST_RUNS && result < 0 && errno == EEXIST; run++) {
        char hidden[PATH_MAX + NAME_MAX];
        snprintf(hidden, sizeof hidden, "%.*s.%s%s%.0d" SUFFIX, (int)(name - path), path,
                 name + size - KF_MIN(size, LONGEST_NAME), run ? "." : "", run);
        kf_remove_if_abandoned(hidden);
        result = kf_leftover_make(hidden, make, context, made);
    }
    return result;
}

/* Until it is locked, another run may take it for an abandoned one. */
static int create_locked(const char *path, const void *context) {
    const kf_staged_file *file = context;
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, file->is_public ? 0666 : 0600);
    if (descriptor < 0 || file->is_direct ||
        (!is_locked_by_another(descriptor) && has_name(descriptor, path)))
        return descriptor;
    close(descriptor);
    errno = EEXIST;
    return -1;
}

kf_status kf_staged_open(kf_staged_file *file, kf_error *error) {
    kf_staged_close(file);
    file->source = (kf_source){.descriptor = (file->is_direct ? kf_leftover_make : make_hidden)(
                                   file->path, create_locked, file, &file->leftover)};
    return file->source.descriptor < 0 ? cannot_write(error) : KF_OK;
}

kf_status kf_staged_append(kf_staged_file *file, const void *bytes, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(pwrite(file->source.descriptor, (const char *)bytes + done,
                                                          size - done, (off_t)file->source.size));
        if (written < 0)
            return cannot_write(error);
        done += (size_t)written;
        file->source.size += (size_t)written;
    }
    return KF_OK;
}

/* Swapping shows what was really replaced, so a file that arrives after the last look can be put back. */
static int swap_if_same(const char *from, const char *to, kf_stamp replaced) {
    if (kf_swap_names(from, to) != 0)
        return -1;
    if (kf_has_stamp(from, replaced) || kf_swap_names(from, to) != 0) {
        unlink(from);
        return 0;
    }
    errno = EEXIST;
    return -1;
}

typedef struct move {
    const char *to;
    const kf_stamp *replaced;
} move;

/* A kf_maker, which fails with EEXIST when the place holds something else. */
static int put_in_place(const char *from, const void *context) {
    const move *asked = context;
    if (!asked->replaced)
        return rename(from, asked->to);
    if (kf_has_stamp(asked->to, *asked->replaced)) {
        const bool is_new = are_equal(*asked->replaced, (kf_stamp){0});
        if ((is_new ? kf_rename_to_new_name(from, asked->to)
                    : swap_if_same(from, asked->to, *asked->replaced)) == 0)
            return 0;
        if (errno != EEXIST && kf_has_stamp(asked->to, *asked->replaced))
            return rename(from, asked->to);
    }
    errno = EEXIST;
    return -1;
}

static kf_status status_of_move(int result, kf_error *error) {
    return result == 0 ? KF_OK : errno == EEXIST ? kf_changed_meanwhile(error) : cannot_write(error);
}

/* Where a folder cannot be opened, the system keeps its names safe by itself. */
static void save_folder_of(const char *path) {
    char folder[PATH_MAX + 2];
    snprintf(folder, sizeof folder, "%.*s.", (int)(kf_file_name(path) - path), path);
    const int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

kf_status kf_staged_commit(kf_staged_file *file, const kf_stamp *replaced, bool durably, kf_error *error) {
    if (durably && fsync(file->source.descriptor) != 0)
        return cannot_write(error);
    /* A network file system tells of a full disk only when a descriptor is closed. */
    if (!durably && close(dup(file->source.descriptor)) != 0)
        return cannot_write(error);
    if (!file->is_direct) {
        const char *hidden = kf_leftover_path(file->leftover);
        if (!has_name(file->source.descriptor, hidden))
            return kf_changed_meanwhile(error);
        KF_TRY(status_of_move(put_in_place(hidden, &(move){file->path, replaced}), error));
        kf_leftover_forget(file->leftover);
    }
    file->leftover = NULL;
    kf_source_close(&file->source);
    if (durably)
        save_folder_of(file->path);
    return KF_OK;
}

static int make_hard_link(const char *path, const void *existing) {
    return link(existing, path);
}

kf_status kf_staged_link(const kf_staged_file *file, const char *path, const kf_stamp *replaced,
                         kf_error *error) {
    const char *existing = kf_leftover_path(file->leftover);
    kf_leftover *hidden;
    if (file->is_direct)
        return kf_leftover_make(path, make_hard_link, existing, NULL) == 0 ? KF_OK : cannot_write(error);
    if (fsync(file->source.descriptor) != 0 || make_hidden(path, make_hard_link, existing, &hidden) != 0)
        return cannot_write(error);
    const kf_status status =
        status_of_move(put_in_place(kf_leftover_path(hidden), &(move){path, replaced}), error);
    if (status != KF_OK)
        unlink(kf_leftover_path(hidden));
    kf_leftover_forget(hidden);
    return status;
}

void kf_staged_close(kf_staged_file *file) {
    if (!file->leftover)
        return;
    if (file->is_direct || has_name(file->source.descriptor, kf_leftover_path(file->leftover)))
        unlink(kf_leftover_path(file->leftover));
    kf_leftover_forget(file->leftover);
    file->leftover = NULL;
    kf_source_close(&file->source);
}

static int make_folder(const char *path, const void *mode) {
    return mkdir(path, *(const mode_t *)mode);
}

static bool remove_abandoned(void *unused, const char *path, kf_node node) {
    if (node.kind == KF_NODE_FOLDER) {
        chmod(path, S_IRWXU);
        kf_tree_walk(&kf_this_machine, path, remove_abandoned, unused);
        rmdir(path);
    } else if (node.kind > KF_NODE_UNREADABLE) {
        unlink(path);
    }
    return false;
}

kf_status kf_staged_folder_open(kf_pool *pool, const char *beside, kf_staged_folder *folder,
                                kf_error *error) {
    *folder = (kf_staged_folder){.claim.path = beside};
    KF_TRY(kf_staged_open(&folder->claim, error));
    const char *path = kf_compose(pool, "%s" FOLDER_SUFFIX, kf_leftover_path(folder->claim.leftover));
    remove_abandoned(NULL, path, kf_tree_stat_link(&kf_this_machine, path));
    if (kf_leftover_make(path, make_folder, &(mode_t){S_IRWXU}, NULL) != 0)
        return cannot_write(error);
    folder->path = path;
    return KF_OK;
}

kf_status kf_stage_inner_folder(const char *path, kf_error *error) {
    return kf_leftover_make(path, make_folder, &(mode_t){ACCESSPERMS}, NULL) == 0 ? KF_OK
                                                                                  : cannot_write(error);
}

kf_status kf_publish(const char *from, const char *to, const kf_stamp *replaced, kf_error *error) {
    return status_of_move(kf_while_leftovers_stay(from, put_in_place, &(move){to, replaced}), error);
}

void kf_staged_folder_close(kf_staged_folder *folder) {
    if (folder->path)
        kf_remove_leftovers_in(folder->path);
    folder->path = NULL;
    kf_staged_close(&folder->claim);
}

kf_status kf_make_folders(const char *path, kf_error *error) {
    if (kf_tree_stat(&kf_this_machine, path).kind == KF_NODE_FOLDER)
        return KF_OK;
    kf_pool scratch = {0};
    const char *above = kf_pool_folder(&scratch, path);
    const kf_status status = strcmp(above, path) != 0 ? kf_make_folders(above, error) : KF_OK;
    kf_pool_free(&scratch);
    KF_TRY(status);
    const int problem = mkdir(path, ACCESSPERMS) == 0 ? 0 : errno;
    return !problem || kf_tree_stat(&kf_this_machine, path).kind == KF_NODE_FOLDER
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_IO, "cannot write to %s: %s", path,
                         strerror(problem == EEXIST ? ENOTDIR : problem));
}
