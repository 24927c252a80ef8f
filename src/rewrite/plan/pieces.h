/* A file that is yet to be written, as a list of pieces: parts of other files, new bytes, and zeros. */
#ifndef KF_REWRITE_PLAN_PIECES_H
#define KF_REWRITE_PLAN_PIECES_H

#include "formats/reader.h"
#include "support/pool.h"

typedef struct kf_piece {
    kf_range range;       /* with no source, only its size counts */
    const uint8_t *bytes; /* with neither these nor a source, the piece is zeros */
} kf_piece;

typedef struct kf_pieces {
    KF_ARRAY(kf_piece) list;
    uint64_t size;
} kf_pieces;

void kf_pieces_add(kf_pieces *pieces, kf_piece piece);
void kf_pieces_add_all(kf_pieces *pieces, const kf_pieces *more);

/* `offset` counts from the start of `whole`. */
void kf_pieces_add_range(kf_pieces *pieces, kf_range whole, uint64_t offset, uint64_t size);
void kf_pieces_add_bytes(kf_pieces *pieces, const void *bytes, uint64_t size);

/* Adds zeros until the size is `size`. */
void kf_pieces_pad_to(kf_pieces *pieces, uint64_t size);

/* How many of the zeros fill whole blocks, and so take no disk. */
uint64_t kf_pieces_hole_bytes(const kf_pieces *pieces);

void kf_pieces_free(kf_pieces *pieces);

/* Copies `size` bytes of a piece, from `offset` on. */
kf_status kf_piece_read(const kf_piece *piece, uint64_t offset, void *out, size_t size, kf_error *error);

/* A place among pieces. Start one with only the first member set. */
typedef struct kf_pieces_cursor {
    const kf_pieces *pieces;
    uint64_t position, within; /* the second counts from the start of the piece */
    size_t piece;
} kf_pieces_cursor;

/* Steps over `size` bytes, which must be there, and copies them unless `out` is NULL. */
kf_status kf_pieces_read(kf_pieces_cursor *at, uint8_t *out, size_t size, kf_error *error);

typedef struct kf_patch {
    uint64_t offset;
    kf_piece piece;
} kf_patch;

/* A file in which some ranges are overwritten. */
typedef struct kf_patched {
    kf_pool *pool;
    kf_range file;
    KF_ARRAY(kf_patch) patches;
} kf_patched;

void kf_patch_with_piece(kf_patched *patched, uint64_t offset, kf_piece piece);
void kf_patch_with_bytes(kf_patched *patched, uint64_t offset, const void *bytes, uint64_t size);

/* The same for bytes that do not last. */
void kf_patch_with_copy(kf_patched *patched, uint64_t offset, const void *bytes, size_t size);

/* Overwrites `size` bytes with `content`, which is no longer, and then with zeros. The range from
 * `spared_start` up to `spared_end` is left to another patch. */
void kf_patch_around(kf_patched *patched, uint64_t offset, uint64_t size, const kf_pieces *content,
                     uint64_t spared_start, uint64_t spared_end);

/* Ends the patching. Refuses patches that overlap. */
kf_status kf_patched_finish(kf_patched *patched, kf_error *error);

/* Adds the bytes from `start` up to `end`. */
void kf_pieces_add_patched(kf_pieces *pieces, const kf_patched *patched, uint64_t start, uint64_t end);

/* Stores the low `size` bytes of a number, least significant first. */
static inline void kf_put(uint8_t *bytes, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

/* Leaves a file as it is. The message is the reason that the report gives. */
#define KF_REFUSE(error, ...) KF_FAIL(error, KF_ERROR_UNSUPPORTED, __VA_ARGS__)

#endif
