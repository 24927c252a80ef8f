/* Streams blobs through `skopeo experimental-image-proxy`. Its other commands first copy them to disk. */
#ifndef KF_IMAGE_SKOPEO_H
#define KF_IMAGE_SKOPEO_H

#include "archive/relay.h"
#include "support/pool.h"

typedef struct kf_skopeo kf_skopeo;

/* It starts with the first blob. NULL on a system that cannot pass descriptors. */
kf_skopeo *kf_skopeo_new(kf_pool *pool, const char *reference);
void kf_skopeo_close(kf_skopeo *skopeo);

/* Several threads may read at once. */
kf_status kf_skopeo_read_blob(kf_skopeo *skopeo, const char *digest, int64_t size, kf_stream_reader *read,
                              void *context, kf_error *error);

#endif
