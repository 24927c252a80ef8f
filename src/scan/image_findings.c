#include "scan/image_findings.h"

#include <stdlib.h>

typedef struct kf_layer_findings {
    const kf_layer *layer;
    kf_harvest findings;
} layer_findings;

kf_status kf_image_findings_add_layer(kf_image_findings *image, const char *name, kf_scan_context *at,
                                      kf_error *error) {
    KF_TRY(kf_image_archive_add_layer(&image->archive, name, &at->layer, error));
    layer_findings *added = malloc(sizeof *added);
    if (!added || !KF_PUSH(image->layers, added)) {
        free(added);
        return KF_FAIL_MEMORY(error);
    }
    *added = (layer_findings){at->layer, KF_EMPTY_HARVEST(at->findings->setup_count)};
    at->findings = &added->findings;
    return KF_OK;
}

typedef struct merging {
    const kf_image_archive *image;
    const kf_layer *layer;
    const kf_scan_context *at;
    kf_error *error;
} merging;

/* Gives `*path` its name in the image. One that later layers hide becomes NULL, unless it is a link's target,
 * which those layers may supply. */
static kf_status rename_path(const merging *in, char **path, bool is_target) {
    const size_t archive_size = strlen(in->at->path);
    const size_t prefix = archive_size + 1 + strlen(in->layer->name);
    if (in->image->image_count == 0 ||
        strlen(*path) <= prefix) /* Damage to the layer itself always counts. */
        return KF_OK;
    const char *name = kf_image_archive_name_of(in->image, in->layer, *path + prefix + 1);
    name = !name && is_target ? *path + prefix + 1 : name;
    kf_text renamed = {0};
    /* Several images may each have their own file of one name. */
    if (name)
        kf_text_add(&renamed, "%.*s/%s", (int)(in->image->image_count > 1 ? prefix : archive_size), *path,
                    name);
    free(*path);
    *path = name ? kf_text_take(&renamed) : NULL;
    return *path || !name ? KF_OK : KF_FAIL_MEMORY(in->error);
}

static kf_status merge(const merging *in, kf_harvest *from) {
    kf_harvest *into = in->at->findings;
    for (size_t i = 0; i < from->files.count; i++) {
        KF_TRY(rename_path(in, &from->files.items[i].path, false));
        if (from->files.items[i].path)
            KF_TRY(kf_harvest_add_file(into, &from->files.items[i], in->error));
    }
    for (size_t i = 0; i < from->records.count; i++) {
        KF_TRY(rename_path(in, &from->records.items[i].path, false));
        if (from->records.items[i].path)
            KF_TRY(kf_harvest_add_record(into, &from->records.items[i], in->error));
    }
    for (size_t i = 0; i < from->aliases.count; i++) {
        KF_TRY(rename_path(in, &from->aliases.items[i].name, false));
        KF_TRY(rename_path(in, &from->aliases.items[i].target, true));
        if (from->aliases.items[i].name)
            KF_TRY(kf_harvest_add_alias(into, &from->aliases.items[i], in->error));
    }
    return KF_OK;
}

kf_status kf_image_findings_finish(kf_image_findings *image, const kf_scan_context *at, kf_error *error) {
    kf_error lack;
    kf_status status = kf_image_archive_stack(&image->archive, &lack, error);
    if (status == KF_OK && lack.status != KF_OK)
        status = kf_scan_report(at, lack.message, error);
    for (size_t i = 0; i < image->layers.count; i++) {
        layer_findings *found = image->layers.items[i];
        if (status == KF_OK)
            status = merge(&(merging){&image->archive, found->layer, at, error}, &found->findings);
        kf_harvest_free(&found->findings);
        free(found);
    }
    free(image->layers.items);
    kf_image_archive_free(&image->archive);
    return status;
}
