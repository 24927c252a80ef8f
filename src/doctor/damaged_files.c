/* Binaries that a package lists, and that are gone, cut short or unreadable. The check of libraries has
 * reported those that the loader meets; these are the others. */
#include "doctor/checks.h"

#include "doctor/cures.h"
#include "loader/gpu_libraries.h"
#include "packages/bitsandbytes.h"
#include "packages/sources.h"

static bool was_reported(const kf_examined *examined, const kf_asset *asset) {
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        if (kf_cuda_library_named(link->name) &&
            (link->unused == asset || (link->asset == asset && link->flaw)))
            return true;
    }
    return false;
}

static bool has_stand_in(const kf_examined *examined, const kf_asset *asset) {
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        if (link->unused == asset && link->path && !link->asset && !kf_is_cut_short(asset->file))
            return true;
    }
    return false;
}

/* Only where all that a package loads is known can a file be shown to be needless. */
static bool stops_it(const kf_examination *exam, const kf_examined *examined, const kf_asset *asset) {
    const kf_package *package = examined->package;
    const int opened = kf_choice_of_bitsandbytes(&exam->inventory, package).opened;
    /* A file that is cut short kills any process that opens it, and frameworks open more than they need. */
    if (kf_is_cut_short(asset->file) && !kf_bitsandbytes_build(asset->path))
        return true;
    if (kf_whole_of(asset->owner) != package || kf_facts_of(package)->is_compiler)
        return false;
    if (!package->has_gpu_files)
        return true;
    if (opened && kf_bitsandbytes_build(asset->path) != opened)
        return false;
    return (!asset->exists || asset->file->flaw) &&
           (!kf_facts_of(package)->entries || kf_is_extension_module(asset));
}

static void report(kf_examination *exam, kf_examined *examined, const kf_asset *asset, bool is_error) {
    if (asset->file->node.kind == KF_NODE_UNREADABLE) {
        kf_remark(examined, KF_HEALTH_UNKNOWN, kf_compose(exam->pool, "%s cannot be read.", asset->path));
        return;
    }
    kf_package *owner = asset->owner;
    kf_add_finding(
        exam, examined,
        (kf_finding){KF_FINDING_MISSING_LIBRARY, is_error,
                     kf_compose(exam->pool, "%s, a file of %s, is %s.%s", kf_file_name(asset->path),
                                kf_label_of(exam->pool, owner), asset->exists ? "damaged" : "gone",
                                is_error ? "" : " Some functions may need it."),
                     .cure = owner->is_folder ? (kf_cure){"Restore that file.", NULL}
                                              : kf_cure_by_reinstalling(exam, owner)});
}

void kf_check_damaged_files(kf_examination *exam, kf_examined *examined) {
    const kf_asset *lesser = NULL;
    for (size_t p = 0; p < examined->used.count && !examined->has_error; p++) {
        kf_package *owner = examined->used.items[p];
        const bool counts =
            owner->has_damage &&
            (kf_whole_of(owner) == examined->package || !examined->package->links_with) &&
            (kf_whole_of(owner) == examined->package || !kf_examined_as(exam, kf_whole_of(owner)));
        for (size_t i = 0; counts && i < owner->assets.count; i++) {
            const kf_asset *asset = owner->assets.items[i];
            if (!kf_is_damaged(asset) || has_stand_in(examined, asset))
                continue;
            if (stops_it(exam, examined, asset)) {
                report(exam, examined, asset, true);
                return;
            }
            lesser = lesser || was_reported(examined, asset) ? lesser : asset;
        }
    }
    if (lesser)
        report(exam, examined, lesser, false);
}
