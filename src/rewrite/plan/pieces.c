#include "rewrite/plan/pieces.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DISK_BLOCK = 4096 };

uint64_t kf_pieces_hole_bytes(const kf_pieces *pieces) {
    uint64_t holes = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < pieces->list.count; offset += pieces->list.items[i++].range.size) {
        const kf_piece *piece = &pieces->list.items[i];
        const uint64_t start = kf_align(offset, DISK_BLOCK);
        const uint64_t end = (offset + piece->range.size) / DISK_BLOCK * DISK_BLOCK;
        holes += !piece->bytes && !piece->range.source && start < end ? end - start : 0;
    }
    return holes;
}

static bool continues(const kf_piece *last, const kf_piece *next) {
    return !last->bytes && !next->bytes && last->range.source == next->range.source &&
           (!last->range.source || last->range.offset + last->range.size == next->range.offset);
}

void kf_pieces_add(kf_pieces *pieces, kf_piece piece) {
    kf_piece *last = pieces->list.count ? &pieces->list.items[pieces->list.count - 1] : NULL;
    pieces->size += piece.range.size;
    if (last && continues(last, &piece))
        last->range.size += piece.range.size;
    else if (piece.range.size)
        KF_HEAP_APPEND(pieces->list, piece);
}

void kf_pieces_add_all(kf_pieces *pieces, const kf_pieces *more) {
    for (size_t i = 0; i < more->list.count; i++)
        kf_pieces_add(pieces, more->list.items[i]);
}

void kf_pieces_add_range(kf_pieces *pieces, kf_range whole, uint64_t offset, uint64_t size) {
    kf_pieces_add(pieces, (kf_piece){.range = {whole.source, whole.offset + offset, size}});
}

void kf_pieces_add_bytes(kf_pieces *pieces, const void *bytes, uint64_t size) {
    kf_pieces_add(pieces, (kf_piece){.range.size = size, .bytes = bytes});
}

void kf_pieces_pad_to(kf_pieces *pieces, uint64_t size) {
    kf_pieces_add(pieces, (kf_piece){.range.size = size - KF_MIN(size, pieces->size)});
}

void kf_pieces_free(kf_pieces *pieces) {
    free(pieces->list.items);
    *pieces = (kf_pieces){0};
}

kf_status kf_piece_read(const kf_piece *piece, uint64_t offset, void *out, size_t size, kf_error *error) {
    if (piece->range.source)
        return kf_read(piece->range, offset, out, size, "a part of the file", error);
    if (piece->bytes)
        memcpy(out, piece->bytes + offset, size);
    else
        memset(out, 0, size);
    return KF_OK;
}

kf_status kf_pieces_read(kf_pieces_cursor *at, uint8_t *out, size_t size, kf_error *error) {
    for (size_t done = 0; done < size;) {
        const kf_piece *piece = &at->pieces->list.items[at->piece];
        const size_t step = (size_t)KF_MIN(size - done, piece->range.size - at->within);
        if (out)
            KF_TRY(kf_piece_read(piece, at->within, out + done, step, error));
        done += step;
        at->position += step;
        at->within = (at->within + step) % piece->range.size;
        at->piece += !at->within;
    }
    return KF_OK;
}

void kf_patch_with_piece(kf_patched *patched, uint64_t offset, kf_piece piece) {
    if (piece.range.size)
        KF_APPEND(patched->pool, patched->patches, (kf_patch){offset, piece});
}

void kf_patch_with_bytes(kf_patched *patched, uint64_t offset, const void *bytes, uint64_t size) {
    kf_patch_with_piece(patched, offset, (kf_piece){.range.size = size, .bytes = bytes});
}

void kf_patch_with_copy(kf_patched *patched, uint64_t offset, const void *bytes, size_t size) {
    kf_patch_with_bytes(patched, offset, kf_pool_copy(patched->pool, bytes, size), size);
}

/* The bytes of a piece from `start` up to `end`. */
static kf_piece part_of(kf_piece piece, uint64_t start, uint64_t end) {
    piece.range.offset += start;
    piece.range.size = end - start;
    piece.bytes = piece.bytes ? piece.bytes + start : NULL;
    return piece;
}

void kf_patch_around(kf_patched *patched, uint64_t offset, uint64_t size, const kf_pieces *content,
                     uint64_t spared_start, uint64_t spared_end) {
    for (size_t i = 0; i <= content->list.count; i++) {
        const kf_piece piece =
            i < content->list.count ? content->list.items[i] : (kf_piece){.range.size = size - content->size};
        const uint64_t before = KF_MIN(piece.range.size, spared_start - KF_MIN(spared_start, offset));
        const uint64_t after = KF_MIN(piece.range.size, spared_end - KF_MIN(spared_end, offset));
        kf_patch_with_piece(patched, offset, part_of(piece, 0, before));
        kf_patch_with_piece(patched, offset + after, part_of(piece, after, piece.range.size));
        offset += piece.range.size;
    }
}

static int compare_patches(const void *left, const void *right) {
    const uint64_t a = ((const kf_patch *)left)->offset;
    const uint64_t b = ((const kf_patch *)right)->offset;
    return (a > b) - (a < b);
}

static uint64_t end_of(const kf_patch *patch) {
    return patch->offset + patch->piece.range.size;
}

kf_status kf_patched_finish(kf_patched *patched, kf_error *error) {
    kf_patch *patches = patched->patches.items;
    if (patches)
        qsort(patches, patched->patches.count, sizeof *patches, compare_patches);
    for (size_t i = 0; patches && i < patched->patches.count; i++)
        if (!kf_range_holds(patched->file, patches[i].offset, patches[i].piece.range.size) ||
            (i && end_of(&patches[i - 1]) > patches[i].offset))
            return KF_REFUSE(error, "its tables and its device code overlap");
    return KF_OK;
}

void kf_pieces_add_patched(kf_pieces *pieces, const kf_patched *patched, uint64_t start, uint64_t end) {
    const kf_patch *patches = patched->patches.items;
    size_t next = 0;
    for (size_t high = patched->patches.count; next < high;) {
        const size_t middle = next + (high - next) / 2;
        if (end_of(&patches[middle]) <= start)
            next = middle + 1;
        else
            high = middle;
    }
    for (; start < end && next < patched->patches.count && patches[next].offset < end; next++) {
        const uint64_t from = KF_MAX(start, patches[next].offset);
        const uint64_t skipped = from - patches[next].offset;
        kf_pieces_add_range(pieces, patched->file, start, from - start);
        start = KF_MIN(end, end_of(&patches[next]));
        kf_pieces_add(pieces, part_of(patches[next].piece, skipped, skipped + start - from));
    }
    kf_pieces_add_range(pieces, patched->file, start, end - KF_MIN(start, end));
}
