/* Images that other programs hold. They are asked through the person's own tools, so that their logins and
 * settings apply. */
#ifndef KF_IMAGE_REFERENCES_H
#define KF_IMAGE_REFERENCES_H

#include "archive/relay.h"
#include "support/pool.h"

typedef struct kf_registry kf_registry;

/* Whether it is docker://, docker-daemon: or containers-storage:. */
bool kf_needs_tool(const char *reference);

/* NULL unless it is docker://, and a tool is installed that streams single blobs. It lives in the pool. */
kf_registry *kf_registry_open(kf_pool *pool, const char *reference);
void kf_registry_close(kf_registry *registry);

/* A manifest or an index. With a NULL `digest`, it is that of the reference. */
kf_status kf_registry_read_manifest(const kf_registry *registry, const char *digest, kf_stream_reader *read,
                                    void *context, kf_error *error);

kf_status kf_registry_read_blob(const kf_registry *registry, const char *digest, int64_t size,
                                kf_stream_reader *read, void *context, kf_error *error);

/* Has an engine, or skopeo, write the whole image as an archive. With no tool, it says which to install. */
kf_status kf_reference_read_archive(const char *reference, kf_stream_reader *read, void *context,
                                    kf_error *error);

#endif
