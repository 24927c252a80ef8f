#include "image/skopeo.h"

#ifdef _WIN32

kf_skopeo *kf_skopeo_new(kf_pool *pool, const char *reference) {
    (void)pool;
    (void)reference;
    return NULL;
}

void kf_skopeo_close(kf_skopeo *skopeo) {
    (void)skopeo;
}

kf_status kf_skopeo_read_blob(kf_skopeo *skopeo, const char *digest, int64_t size, kf_stream_reader *read,
                              void *context, kf_error *error) {
    (void)skopeo;
    (void)digest;
    (void)size;
    (void)read;
    (void)context;
    return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "skopeo cannot stream a blob on Windows");
}

#endif
