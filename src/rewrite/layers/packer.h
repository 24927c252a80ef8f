/* Compresses and hashes a new layer on all cores. The bytes are the same on any number of them. */
#ifndef KF_REWRITE_LAYERS_PACKER_H
#define KF_REWRITE_LAYERS_PACKER_H

#include "rewrite/rewriter.h"
#include "support/hash.h"
#include "tree/staging.h"

typedef struct kf_packed {
    kf_layer_compression compression;
    uint64_t size;
    kf_sha256_sum digest, tar_digest;
} kf_packed;

/* `packed` comes with its compression. `output` is open and empty, or NULL in a dry run. */
kf_status kf_pack_layer(const kf_pieces *tar, kf_workers *workers, kf_staged_file *output, kf_packed *packed,
                        kf_error *error);

#endif
