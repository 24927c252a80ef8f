#include "image/store.h"

#include "archive/archive.h"
#include "archive/formats.h"
#include "archive/spill.h"
#include "base/pattern.h"
#include "image/references.h"
#include "tree/tree.h"

#include <string.h>

#define LOCAL_TRANSPORTS "oci:?* oci-archive:?* docker-archive:?* dir:?*"

bool kf_is_image_reference(const char *text) {
    return (kf_needs_tool(text) || kf_list_matches(LOCAL_TRANSPORTS, text)) &&
           !kf_tree_has(&kf_this_machine, text);
}

bool kf_looks_like_image_name(const char *name) {
    const size_t first_size = strcspn(name, "/");
    kf_pool scratch = {0};
    const bool starts_in_folder = kf_tree_has(&kf_this_machine, kf_pool_copy(&scratch, name, first_size));
    kf_pool_free(&scratch);
    const size_t plain_size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-/");
    const bool has_tag = name[plain_size] && strchr(":@", name[plain_size]) && plain_size > 1;
    return !strchr("./-", *name) && !starts_in_folder &&
           (has_tag || (!name[plain_size] && name[first_size] && !strchr(kf_file_name(name), '.')));
}

const char *kf_image_hint(kf_pool *pool, const char *name) {
    return kf_compose(
        pool, "; for an image in a registry, use docker://%s, and for one that Docker has, docker-daemon:%s",
        name, name);
}

bool kf_is_image_folder(const char *path) {
    kf_pool scratch = {0};
    const kf_tree *tree = &kf_this_machine;
    const char *manifest = kf_tree_peek(&scratch, tree, kf_pool_join(&scratch, path, "manifest.json"), 4096);
    const bool is_image =
        kf_tree_has(tree, kf_pool_join(&scratch, path, "oci-layout")) ||
        kf_pattern_matches("*\"RepoTags\"*\"Layers\"*", manifest) ||
        (*manifest &&
         kf_pattern_matches("Directory Transport Version*",
                            kf_tree_peek(&scratch, tree, kf_pool_join(&scratch, path, "version"), 64)));
    kf_pool_free(&scratch);
    return is_image;
}

kf_store *kf_store_new(kf_pool *pool) {
    kf_store *store = kf_pool_allocate(pool, sizeof *store);
    *store =
        (kf_store){.archive.descriptor = -1, .documents = json_object(), .lock = PTHREAD_MUTEX_INITIALIZER};
    return store;
}

void kf_store_close(kf_store *store) {
    if (!store)
        return;
    kf_registry_close(store->registry);
    for (size_t i = 0; i < store->opened.count; i++)
        kf_source_close(&store->opened.items[i]->bytes);
    kf_source_close(&store->archive);
    json_decref(store->documents);
    kf_pool_free(&store->pool);
}

static kf_status add_member(void *store, const kf_member *member, kf_error *error) {
    (void)error;
    if (kf_may_be_part_of_image(kf_member_name(member->name)))
        kf_store_add(store, member);
    return KF_OK;
}

/* So that no other large archive is copied only to be refused. */
static bool starts_like_image(const kf_stream *tar) {
    enum { NAME_SIZE = 100 };
    char stored[NAME_SIZE + 1] = {0};
    memcpy(stored, tar->start, NAME_SIZE);
    const char *name = kf_member_name(stored);
    return !*name || kf_may_be_part_of_image(name) ||
           strspn(name, "0123456789abcdef") == (size_t)2 * KF_SHA256_SIZE ||
           kf_list_matches(". blobs* oci-layout repositories *PaxHeader*", name);
}

static kf_status copy_decoded(void *copy, const kf_member *decoded, kf_error *error) {
    KF_TRY(kf_stream_peek(decoded->data, error));
    return kf_is_tar(decoded->data) && starts_like_image(decoded->data)
               ? kf_copy_to_temporary_file(copy, decoded->data, error)
               : KF_OK;
}

static kf_status add_members(kf_store *store, kf_error *error) {
    kf_stream stream = kf_stream_of_range(kf_range_of(&store->archive));
    KF_TRY(kf_stream_peek(&stream, error));
    const kf_archive_format *format = kf_archive_format_of(&stream);
    if (!format || format->kind != KF_ARCHIVE_COMPRESSED)
        return kf_is_tar(&stream)
                   ? kf_unpack(&stream, &(kf_member_visitor){add_member, .context = store}, error)
                   : KF_OK;
    kf_source copy = kf_source_of_memory("", 0);
    const kf_status status =
        format->read(&stream, &(kf_member_visitor){copy_decoded, .context = &copy}, error);
    kf_source_close(&store->archive);
    store->archive = copy;
    return status == KF_OK ? add_members(store, error) : status;
}

static kf_status open_path(kf_store *store, const char *path, kf_error *error) {
    if (kf_tree_stat(&kf_this_machine, path).kind == KF_NODE_FOLDER) {
        store->folder = kf_pool_string(&store->pool, path);
        return KF_OK;
    }
    KF_TRY(kf_tree_open(&kf_this_machine, path, &store->archive, error));
    return add_members(store, error);
}

static kf_status open_through_tool(kf_store *store, const char *reference, kf_error *error) {
    store->registry = kf_registry_open(&store->pool, reference);
    if (store->registry)
        return KF_OK;
    KF_TRY(kf_reference_read_archive(reference, kf_copy_to_temporary_file, &store->archive, error));
    return add_members(store, error);
}

/* "app:1" also stands for "docker.io/library/app:1", and so does "1". */
static bool answers_to(const kf_manifest *image, const char *wanted) {
    for (size_t i = 0; i < image->names.count; i++) {
        const char *name = image->names.items[i];
        const size_t extra = strlen(name) - KF_MIN(strlen(name), strlen(wanted));
        if (strcmp(name + extra, wanted) == 0 && (!extra || strchr("/:", name[extra - 1])))
            return true;
    }
    return false;
}

static kf_status keep_named(kf_store *store, const char *wanted, kf_error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < store->manifests.count; i++)
        if (answers_to(store->manifests.items[i], wanted))
            store->manifests.items[kept++] = store->manifests.items[i];
    store->manifests.count = kept;
    return kept ? KF_OK : KF_FAIL(error, KF_ERROR_ARGUMENT, "it has no image named %s", wanted);
}

static kf_status fill(kf_store *store, const char *name, kf_error *error) {
    const bool is_reference = kf_is_image_reference(name);
    const char *wanted = NULL;
    if (is_reference && kf_needs_tool(name)) {
        KF_TRY(open_through_tool(store, name, error));
    } else if (is_reference) {
        const char *path = strchr(name, ':') + 1;
        wanted = kf_tree_has(&kf_this_machine, path) ? NULL
                                                     : strchr(path + (KF_ON_WINDOWS && path[1] ? 2 : 0), ':');
        KF_TRY(open_path(store, wanted ? kf_pool_copy(&store->pool, path, (size_t)(wanted - path)) : path,
                         error));
    } else {
        KF_TRY(open_path(store, name, error));
    }
    KF_TRY(kf_store_list_images(store, error));
    if ((is_reference || store->folder) && !store->manifests.count)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it holds no image, or its index is damaged");
    return wanted ? keep_named(store, wanted + 1, error) : KF_OK;
}

kf_status kf_store_open(kf_pool *pool, const char *name, kf_store **store, kf_error *error) {
    kf_store *opened = kf_store_new(pool);
    const kf_status status = fill(opened, name, error);
    if (status != KF_OK)
        kf_store_close(opened);
    *store = status == KF_OK ? opened : NULL;
    return status;
}
