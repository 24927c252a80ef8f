#include "doctor/run_findings.h"

#include <string.h>

kf_examination *kf_rehearsal_of(const kf_examination *exam) {
    kf_examination *copy = memcpy(kf_pool_allocate(exam->pool, sizeof *exam), exam, sizeof *exam);
    copy->diagnosis = kf_pool_allocate(exam->pool, sizeof *copy->diagnosis);
    copy->diagnosis->setups = exam->diagnosis->setups;
    copy->causes = copy->wanted = copy->notes = copy->cures_by_pin = (kf_map){0};
    return copy;
}

kf_finding kf_rehearsed(const kf_examination *rehearsal) {
    const kf_finding_list *findings = &rehearsal->diagnosis->findings;
    return findings->count ? findings->items[0] : (kf_finding){0};
}

bool kf_was_loaded(const kf_run_inquiry *in, const kf_package *package) {
    KF_EACH_EVENT (event, &in->suspects->watched->log) {
        const bool is_loaded = event->facts.kind == KF_EVENT_OPENED || event->facts.kind == KF_EVENT_PROGRAM;
        const kf_asset *asset = is_loaded ? kf_asset_at(&in->exam->inventory, event->file) : NULL;
        if (asset && kf_whole_of(asset->owner) == package)
            return true;
    }
    return false;
}

static const kf_examined *user_of(const kf_run_inquiry *in, kf_package *owner) {
    const kf_examined *user = kf_examined_as(in->exam, kf_whole_of(owner));
    for (size_t i = 0; !user && i < in->exam->packages.count; i++) {
        const kf_examined *other = &in->exam->packages.items[i];
        if (kf_packages_include(&other->used, owner) && kf_was_loaded(in, other->package))
            user = other;
    }
    return user;
}

static kf_package *stray_for(kf_run_inquiry *in, const char *path) {
    kf_pool *pool = in->exam->pool;
    void **stray = kf_map_at(pool, &in->strays, path);
    if (!*stray)
        *stray = kf_inventory_add_loose(&in->exam->inventory, *path ? kf_file_name(path) : "The program",
                                        &(kf_words){0});
    return *stray;
}

kf_examined *kf_answering_for(kf_run_inquiry *in, const char *path) {
    kf_pool *pool = in->exam->pool;
    const kf_asset *asset = kf_asset_at(&in->exam->inventory, path);
    const kf_examined *user = asset ? user_of(in, asset->owner) : NULL;
    kf_examined *fresh = kf_pool_allocate(pool, sizeof *fresh);
    if (user) {
        *fresh = (kf_examined){user->package, user->used, .linkage = user->linkage};
    } else {
        fresh->package = asset ? kf_whole_of(asset->owner) : stray_for(in, path);
        KF_APPEND(pool, fresh->used, fresh->package);
    }
    return fresh;
}

const char *kf_file_in_words(const kf_run_inquiry *in, const char *path) {
    kf_pool *pool = in->exam->pool;
    const kf_asset *asset = kf_asset_at(&in->exam->inventory, path);
    if (!asset || asset->owner->is_folder)
        return *path ? path : "the program";
    return kf_compose(pool, "%s of %s", kf_file_name(path), kf_label_of(pool, asset->owner));
}

const kf_error_code *kf_cuda_error_numbered(int number) {
    static const kf_error_code unknown = {.kind = KF_FINDING_MACHINE, .meaning = "kernfit does not know it."};
    size_t count;
    const kf_error_code *codes = kf_error_codes(&count);
    for (size_t i = 0; i < count; i++)
        if (codes[i].api == KF_API_CUDA && codes[i].number == number)
            return &codes[i];
    return &unknown;
}

const char *kf_error_in_words(kf_pool *pool, int number) {
    const char *message = kf_cuda_error_numbered(number)->message;
    return message ? kf_compose(pool, "error %d (%s)", number, message)
                   : kf_compose(pool, "error %d", number);
}

void kf_add_seen(kf_run_inquiry *in, const kf_examined *examined, kf_finding finding) {
    finding.installer = in->exam->installer;
    finding.package = examined ? examined->package->title : NULL;
    KF_APPEND(in->exam->pool, in->findings, finding);
}
