#include "rewrite/scratch.h"

#include "rewrite/piece_writer.h"
#include "support/temporary_file.h"

kf_status kf_scratch_store(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error) {
    kf_scratch *scratch = context;
    pthread_mutex_lock(&scratch->lock);
    if (scratch->source.descriptor < 0) {
        const int opened = kf_temporary_file_open();
        if (opened >= 0)
            scratch->source.descriptor = opened;
    }
    const int descriptor = scratch->source.descriptor;
    *stored = (kf_range){&scratch->source, scratch->used, pieces->size};
    scratch->used += pieces->size;
    pthread_mutex_unlock(&scratch->lock);
    if (descriptor < 0)
        return kf_lacks_temporary_folder(error);
    const kf_status status = kf_write_pieces(descriptor, stored->offset, pieces, error);
    if (status == KF_ERROR_IO)
        kf_error_prefix(error, "a temporary file in TMPDIR");
    return status;
}

kf_status kf_scratch_add(kf_scratch *scratch, const void *bytes, size_t size, kf_range *stored,
                         kf_error *error) {
    kf_piece piece = {.range.size = size, .bytes = bytes};
    const kf_pieces pieces = {.list = {&piece, 1, 1}, .size = size};
    return kf_scratch_store(scratch, &pieces, stored, error);
}

void kf_scratch_close(kf_scratch *scratch) {
    kf_source_close(&scratch->source);
}
