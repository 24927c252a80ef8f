/* Compresses images. */
#include "rewrite/plan/plan.h"

#include "base/limits.h"
#include "support/memory.h"

#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

/* On cubins, higher levels take several times as long for a few percent. */
enum { ZSTD_LEVEL = 9 };

kf_status kf_compress(kf_compression compression, bool always, const void *bytes, size_t size,
                      kf_scratch *scratch, kf_payload *payload, kf_error *error) {
    if (size > KF_MAX_IMAGE_BYTES)
        return KF_REFUSE(error, "an image is past the limit for one image");
    const size_t room = KF_MAX(ZSTD_compressBound(size), (size_t)LZ4_compressBound((int)size));
    char *packed = kf_allocated(malloc(room));
    const size_t packed_size = compression == KF_COMPRESSION_ZSTD
                                   ? ZSTD_compress(packed, room, bytes, size, ZSTD_LEVEL)
                                   : (size_t)LZ4_compress_default(bytes, packed, (int)size, (int)room);
    if (ZSTD_isError(packed_size))
        kf_out_of_memory();
    const bool pays = always || packed_size < size;
    *payload = (kf_payload){.compression = pays ? compression : KF_COMPRESSION_NONE, .size = size};
    const kf_status status =
        kf_scratch_add(scratch, pays ? packed : bytes, pays ? packed_size : size, &payload->stored, error);
    free(packed);
    return status;
}

kf_status kf_recode(const kf_plan *plan, size_t image, kf_compression compression, kf_payload *payload,
                    kf_error *error) {
    uint8_t *bytes;
    KF_TRY(kf_read_whole_image(plan->binary, image, &bytes, error));
    const size_t size = (size_t)kf_binary_image(plan->binary, image)->size;
    const kf_status status = kf_compress(compression, false, bytes, size, plan->scratch, payload, error);
    free(bytes);
    return status;
}
