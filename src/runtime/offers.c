#include "runtime/offers.h"

#include "formats/decompress.h"
#include "formats/identify.h"
#include "target/versions.h"
#include "verdict/fit.h"

#include <stdlib.h>

enum { FORCED_JIT_BONUS = 1 << 24 };

static kf_status require_alternatives(const kf_binary_info *info, kf_error *error) {
    if (kf_is_host_format(info->format))
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "it is a host binary, not an image or a container of images");
    if (info->format != KF_FORMAT_OFFLOAD && info->module_count > 1)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "it holds %zu modules, which are not alternatives for each other", info->module_count);
    return KF_OK;
}

/* A compressed cubin's entry gives only a bound on its toolkit, which matters to an old driver. */
static kf_status learn_toolkit(const kf_offers *ranked, kf_binary *binary, size_t index, kf_image *image,
                               kf_error *error) {
    if (image->toolkit || image->target.kind != KF_CODE_SASS ||
        kf_driver_runs_toolkit(&ranked->driver, kf_newest_release()->cuda))
        return KF_OK;
    const kf_image_summary *summary;
    KF_TRY(kf_binary_summary(binary, index, &summary, error));
    image->toolkit = summary->toolkit;
    return KF_OK;
}

static void weigh(const kf_offers *ranked, const kf_image *image, kf_candidate *candidate) {
    const kf_reasons compression = KF_BIT(KF_REASON_COMPRESSION_TOO_NEW);
    const bool in_fatbin = candidate->module->format == KF_FORMAT_FATBIN;
    const bool is_ptx = image->target.kind == KF_CODE_PTX;
    /* PTX that is newer than the tables gets its chance with a driver that is too. */
    kf_reasons objections = kf_driver_objections(image, &ranked->driver) & ~KF_BIT(KF_REASON_PAST_TABLES);
    candidate->bare = !in_fatbin;
    if ((objections & compression) && !image->opaque && kf_can_decompress(image->compression)) {
        objections &= ~compression;
        candidate->bare = true;
    }
    if (is_ptx && ranked->refuse_jit)
        objections |= KF_BIT(KF_REASON_JIT_DISABLED);
    if (ranked->driver.force_jit && is_ptx)
        candidate->rank += FORCED_JIT_BONUS;
    else if (ranked->driver.force_jit && in_fatbin)
        objections |= KF_BIT(KF_REASON_JIT_FORCED);
    candidate->objections = objections;
}

static kf_status add_candidates(kf_offers *ranked, size_t offer, const kf_module *module, kf_error *error) {
    kf_binary *binary = ranked->binaries.items[offer];
    for (size_t i = module->first_image; i < module->first_image + module->image_count; i++) {
        kf_image image = *kf_binary_image(binary, i);
        const kf_fit fit = kf_target_fit(image.target, ranked->gpu.target, ranked->driver.cuda);
        if (!fit.rank || fit.doubt)
            continue;
        KF_TRY(learn_toolkit(ranked, binary, i, &image, error));
        kf_candidate candidate = {
            .pick = {offer, i, image.target}, .binary = binary, .module = module, .rank = fit.rank};
        weigh(ranked, &image, &candidate);
        if (!KF_PUSH(ranked->candidates, candidate))
            return KF_FAIL_MEMORY(error);
    }
    return KF_OK;
}

static kf_status add_offer(kf_offers *ranked, const kf_offer *offer, kf_error *error) {
    const size_t index = ranked->binaries.count;
    if (!offer->bytes)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "its bytes are NULL");
    if (!KF_PUSH(ranked->binaries, NULL))
        return KF_FAIL_MEMORY(error);
    KF_TRY(kf_binary_from_memory(offer->bytes, offer->size, &ranked->binaries.items[index], error));
    const kf_binary *binary = ranked->binaries.items[index];
    KF_TRY(require_alternatives(kf_binary_describe(binary), error));
    for (size_t i = 0; i < binary->contents.modules.count; i++)
        KF_TRY(add_candidates(ranked, index, kf_binary_module(binary, i), error));
    return KF_OK;
}

static int compare_candidates(const void *a, const void *b) {
    const kf_candidate *left = a;
    const kf_candidate *right = b;
    if (left->rank != right->rank)
        return left->rank > right->rank ? -1 : 1;
    if (left->pick.offer != right->pick.offer)
        return left->pick.offer < right->pick.offer ? -1 : 1;
    return (left->pick.image > right->pick.image) - (left->pick.image < right->pick.image);
}

kf_status kf_offers_rank(kf_offers *ranked, const kf_offer *offers, size_t count, kf_error *error) {
    if (count && !offers)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "the list of offers is NULL");
    for (size_t i = 0; i < count; i++) {
        const kf_status status = add_offer(ranked, &offers[i], error);
        if (status != KF_OK) {
            kf_error_prefix(error, "offer %zu", i);
            return status;
        }
    }
    if (ranked->candidates.count)
        qsort(ranked->candidates.items, ranked->candidates.count, sizeof(kf_candidate), compare_candidates);
    return KF_OK;
}

void kf_offers_free(kf_offers *ranked) {
    for (size_t i = 0; i < ranked->binaries.count; i++)
        kf_binary_close(ranked->binaries.items[i]);
    free((void *)ranked->binaries.items);
    free(ranked->candidates.items);
}

kf_candidate *kf_offers_next(const kf_offers *ranked) {
    for (size_t i = 0; i < ranked->candidates.count; i++)
        if (!ranked->candidates.items[i].objections && !ranked->candidates.items[i].cuda_error)
            return &ranked->candidates.items[i];
    return NULL;
}
