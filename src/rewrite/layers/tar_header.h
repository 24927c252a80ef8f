/* The headers of a tar file, as blocks. libarchive would write them anew from what it understood, and a
 * layer's must stay byte for byte, with every attribute. */
#ifndef KF_REWRITE_LAYERS_TAR_HEADER_H
#define KF_REWRITE_LAYERS_TAR_HEADER_H

#include "formats/reader.h"
#include "support/pool.h"

enum { KF_TAR_BLOCK = 512 };

typedef enum kf_tar_kind {
    KF_TAR_END,
    KF_TAR_FILE,
    KF_TAR_SPARSE_FILE,
    KF_TAR_FOLDER,
    KF_TAR_SYMBOLIC_LINK,
    KF_TAR_HARD_LINK,
    KF_TAR_OTHER,
} kf_tar_kind;

/* What the blocks before an entry's data say. Offsets count from the first of them. */
typedef struct kf_tar_header {
    kf_tar_kind kind;
    const char *name, *link; /* as they are stored */
    uint64_t size;
    size_t last_block;           /* the offset of the one that has the size */
    size_t pax_size, pax_digits; /* where a pax record states it again; 0 for none */
} kf_tar_header;

/* Gives the next `size` bytes, and zeros past the end. */
typedef kf_status kf_tar_take(void *context, void *out, size_t size, kf_error *error);

kf_status kf_tar_header_read(kf_pool *pool, kf_tar_take *take, void *context, kf_tar_header *header,
                             kf_error *error);

/* Changes the size in the blocks that `header` was read from. False when a pax record has no room for it. */
bool kf_tar_header_resize(const kf_tar_header *header, uint8_t *blocks, uint64_t size);

/* For a file of root's with a short name, or for a folder if that ends in a slash. `block` holds zeros. */
void kf_tar_header_make(const char *name, uint64_t size, uint8_t block[KF_TAR_BLOCK]);

#endif
