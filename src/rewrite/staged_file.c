#include "rewrite/system.h"

#include "rewrite/rewrite.h"
#include "support/names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 256 * 1024, LONGEST_NAME = NAME_MAX - (int)sizeof KF_STAGED_SUFFIX };

static kf_status cannot_write(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_IO, "cannot write: %s", strerror(errno));
}

typedef struct writer {
    int descriptor;
    uint64_t offset; /* of the buffer */
    uint8_t *buffer;
    size_t held;
} writer;

static kf_status flush(writer *out, kf_error *error) {
    for (size_t done = 0; done < out->held;) {
        const ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(out->descriptor, out->buffer + done, out->held - done, (off_t)(out->offset + done)));
        if (written < 0)
            return cannot_write(error);
        done += (size_t)written;
    }
    out->offset += out->held;
    out->held = 0;
    return KF_OK;
}

static kf_status add_through_buffer(writer *out, const kf_piece *piece, uint64_t start, uint64_t end,
                                    kf_error *error) {
    while (start < end) {
        const size_t size = (size_t)KF_MIN(end - start, BUFFER_SIZE - out->held);
        KF_TRY(kf_piece_read(piece, start, out->buffer + out->held, size, error));
        start += size;
        out->held += size;
        if (out->held == BUFFER_SIZE)
            KF_TRY(flush(out, error));
    }
    return KF_OK;
}

/* The last byte is written, so that a file which ends in a hole gets its size. */
static kf_status add_hole(writer *out, uint64_t size, kf_error *error) {
    KF_TRY(flush(out, error));
    out->offset += size - 1;
    out->buffer[out->held++] = 0;
    return KF_OK;
}

/* Holes of the input stay holes. The kernel copies the rest where it can, which shares blocks on some file
 * systems. */
static kf_status add_long_range(writer *out, const kf_piece *piece, kf_error *error) {
    const int input = piece->range.source->descriptor;
    const off_t start = (off_t)(piece->range.source->start + piece->range.offset);
    const off_t end = start + (off_t)piece->range.size;
    for (off_t at = start; at < end;) {
        const off_t hole = lseek(input, at, SEEK_HOLE);
        const off_t data = hole == at ? lseek(input, at, SEEK_DATA) : at;
        if (data > at) {
            KF_TRY(add_hole(out, (uint64_t)(KF_MIN(data, end) - at), error));
            at = data;
            continue;
        }
        KF_TRY(flush(out, error));
        const off_t stop = hole > at ? KF_MIN(hole, end) : end;
        off_t to = (off_t)out->offset;
        while (at < stop && copy_file_range(input, &at, out->descriptor, &to, (size_t)(stop - at), 0) > 0)
            ;
        out->offset = (uint64_t)to;
        KF_TRY(add_through_buffer(out, piece, (uint64_t)(at - start), (uint64_t)(stop - start), error));
        at = stop;
    }
    return KF_OK;
}

kf_status kf_write_pieces(int descriptor, uint64_t offset, const kf_pieces *pieces, kf_error *error) {
    enum { SMALLEST_HOLE = 4096 };
    writer out = {descriptor, offset, malloc(BUFFER_SIZE), 0};
    kf_status status = out.buffer && !pieces->failed ? KF_OK : KF_FAIL_MEMORY(error);
    for (size_t i = 0; status == KF_OK && i < pieces->list.count; i++) {
        const kf_piece *piece = &pieces->list.items[i];
        const kf_source *source = piece->range.source;
        if (!source && !piece->bytes && piece->range.size >= SMALLEST_HOLE)
            status = add_hole(&out, piece->range.size, error);
        else if (source && source->descriptor >= 0 && piece->range.size >= BUFFER_SIZE)
            status = add_long_range(&out, piece, error);
        else
            status = add_through_buffer(&out, piece, 0, piece->range.size, error);
    }
    if (status == KF_OK)
        status = flush(&out, error);
    free(out.buffer);
    return status;
}

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static kf_staged_file *open_files;

void kf_abandon_staged_files(void) {
    pthread_mutex_lock(&list_lock);
    for (const kf_staged_file *file = open_files; file; file = file->next)
        unlink(file->own_path);
}

char *kf_staged_path(const char *path) {
    const char *name = kf_file_name(path);
    const size_t size = strlen(name);
    kf_text staged = {0};
    kf_text_add(&staged, "%.*s.%s" KF_STAGED_SUFFIX, (int)(name - path), path,
                name + size - KF_MIN(size, LONGEST_NAME));
    return kf_text_take(&staged);
}

/* The lock keeps two runs from writing one file. A leftover is never written through, since it may be a link.
 */
static kf_status create(const char *path, int *created, kf_error *error) {
    const int old = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const bool is_taken = old >= 0 && flock(old, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && (old >= 0 || errno != ENOENT))
        unlink(path);
    if (old >= 0)
        close(old);
    *created = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*created < 0)
        return is_taken ? KF_FAIL(error, KF_ERROR_IO, "another kernfit is writing it") : cannot_write(error);
    flock(*created, LOCK_EX);
    return KF_OK;
}

kf_status kf_staged_store(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error) {
    kf_staged_file *file = context;
    kf_staged_close(file);
    char *own_path = file->is_temporary ? strdup(file->path) : kf_staged_path(file->path);
    if (!own_path)
        return KF_FAIL_MEMORY(error);
    file->source = (kf_source){.size = pieces->size};
    pthread_mutex_lock(&list_lock);
    const kf_status status = create(own_path, &file->source.descriptor, error);
    if (status == KF_OK) {
        file->own_path = own_path;
        file->next = open_files;
        open_files = file;
    } else {
        free(own_path);
    }
    pthread_mutex_unlock(&list_lock);
    KF_TRY(status);
    *stored = kf_range_of(&file->source);
    return kf_write_pieces(file->source.descriptor, 0, pieces, error);
}

static void forget(kf_staged_file *file) {
    kf_staged_file **link = &open_files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    kf_source_close(&file->source);
    free(file->own_path);
    file->own_path = NULL;
}

static bool still_has_its_name(const kf_staged_file *file) {
    struct stat own;
    struct stat named;
    return fstat(file->source.descriptor, &own) == 0 && lstat(file->own_path, &named) == 0 &&
           own.st_ino == named.st_ino;
}

kf_status kf_staged_commit(kf_staged_file *file, const kf_source *model, unsigned flags, kf_error *error) {
    if (model)
        KF_TRY(kf_copy_file_attributes(model->descriptor, file->source.descriptor,
                                       flags & KF_COMMIT_WITH_TIMES, error));
    if ((flags & KF_COMMIT_DURABLY) && fsync(file->source.descriptor) != 0)
        return cannot_write(error);
    if (!still_has_its_name(file))
        return KF_FAIL(error, KF_ERROR_IO, "another kernfit is writing it");
    if (rename(file->own_path, file->path) != 0)
        return cannot_write(error);
    pthread_mutex_lock(&list_lock);
    forget(file);
    pthread_mutex_unlock(&list_lock);
    return KF_OK;
}

void kf_staged_close(kf_staged_file *file) {
    if (!file->own_path)
        return;
    pthread_mutex_lock(&list_lock);
    if (file->is_temporary || still_has_its_name(file))
        unlink(file->own_path);
    forget(file);
    pthread_mutex_unlock(&list_lock);
}
