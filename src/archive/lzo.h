/* LZO1X, which enroot compresses its images with. liblzo2 is under the GPL, so libsquashfs leaves it out. */
#ifndef KF_ARCHIVE_LZO_H
#define KF_ARCHIVE_LZO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decodes one block. `*size` is the room at `out`, and becomes the bytes written. False for a block that is
 * not valid or does not fit. */
bool kf_lzo_decode(const uint8_t *block, size_t block_size, uint8_t *out, size_t *size);

#endif
