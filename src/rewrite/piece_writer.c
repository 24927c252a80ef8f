#include "rewrite/piece_writer.h"

#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 256 * 1024 };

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
    writer out = {descriptor, offset, kf_allocated(malloc(BUFFER_SIZE)), 0};
    kf_status status = KF_OK;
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

kf_status kf_staged_store(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error) {
    kf_staged_file *file = context;
    KF_TRY(kf_staged_open(file, error));
    file->source.size = pieces->size;
    *stored = kf_range_of(&file->source);
    return kf_write_pieces(file->source.descriptor, 0, pieces, error);
}
