/* The JSON documents that say which layers make an image: docker's manifest.json, or OCI's index.json and
 * the blobs that it leads to. */
#ifndef KF_ARCHIVE_MANIFEST_H
#define KF_ARCHIVE_MANIFEST_H

#include "archive/stream.h"
#include "support/pool.h"

typedef struct kf_manifests {
    struct json_t *by_name; /* NULL until there is one */
    size_t bytes;
} kf_manifests;

bool kf_is_manifest_name(const char *name);

static inline bool kf_may_be_manifest(const kf_stream *member) {
    return KF_STARTS_WITH(member, "{") || KF_STARTS_WITH(member, "[");
}

kf_status kf_manifests_add(kf_manifests *manifests, const char *name, kf_stream *member, kf_error *error);

/* Each image's layers, bottom first, with a NULL after each image. Lists nothing when the documents describe
 * no image. */
kf_status kf_manifests_list_layers(kf_pool *pool, const kf_manifests *manifests, kf_words *names,
                                   kf_error *error);

void kf_manifests_free(kf_manifests *manifests);

#endif
