#include "scan/image_findings.h"

typedef struct kf_layer_findings {
    const kf_layer *layer;
    kf_harvest findings;
} layer_findings;

void kf_image_findings_add_layer(kf_image_findings *image, const char *name, kf_scan_context *at) {
    at->layer = kf_image_archive_add_layer(&image->archive, name);
    layer_findings *added = kf_pool_allocate(&image->archive.pool, sizeof *added);
    KF_APPEND(&image->archive.pool, image->layers, added);
    *added = (layer_findings){at->layer, KF_EMPTY_HARVEST(at->findings->setup_count)};
    at->findings = &added->findings;
}

typedef struct merging {
    const kf_image_archive *image;
    const kf_layer *layer;
    const kf_scan_context *at;
    kf_pool *pool;
} merging;

/* A path's name in the image. NULL for one that later layers hide, unless it is a link's target, which those
 * layers may supply. */
static const char *renamed(const merging *in, const char *path, bool is_target) {
    const size_t archive_size = strlen(in->at->path);
    const size_t prefix = archive_size + 1 + strlen(in->layer->name);
    if (in->image->image_count == 0 || strlen(path) <= prefix) /* Damage to the layer itself always counts. */
        return path;
    const char *name = kf_image_archive_name_of(in->image, in->layer, path + prefix + 1);
    name = !name && is_target ? path + prefix + 1 : name;
    /* Several images may each have their own file of one name. */
    const size_t kept = in->image->image_count > 1 ? prefix : archive_size;
    return name ? kf_compose(in->pool, "%.*s/%s", (int)kept, path, name) : NULL;
}

static void merge(const merging *in, kf_harvest *from) {
    kf_harvest *into = in->at->findings;
    for (size_t i = 0; i < from->files.count; i++) {
        kf_file *file = &from->files.items[i];
        if ((file->path = renamed(in, file->path, false)))
            kf_harvest_add_file(into, file);
    }
    for (size_t i = 0; i < from->records.count; i++) {
        kf_record record = from->records.items[i];
        if ((record.path = renamed(in, record.path, false)))
            kf_harvest_add_record(into, record);
    }
    for (size_t i = 0; i < from->aliases.count; i++) {
        kf_alias alias = from->aliases.items[i];
        alias.target = renamed(in, alias.target, true);
        if ((alias.name = renamed(in, alias.name, false)))
            kf_harvest_add_alias(into, alias);
    }
}

kf_status kf_image_findings_finish(kf_image_findings *image, const kf_scan_context *at, kf_error *error) {
    kf_error lack;
    const kf_status status = kf_image_archive_stack(&image->archive, &lack, error);
    if (status == KF_OK && lack.status != KF_OK)
        kf_scan_report(at, lack.message);
    for (size_t i = 0; i < image->layers.count; i++) {
        layer_findings *found = image->layers.items[i];
        if (status == KF_OK)
            merge(&(merging){&image->archive, found->layer, at, &found->findings.pool}, &found->findings);
        kf_harvest_free(&found->findings);
    }
    kf_image_archive_free(&image->archive);
    return status;
}
