#include "formats/binary.h"

#include "base/limits.h"
#include "formats/image.h"
#include "formats/signs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Learning the toolkit is worth decompressing an image of this size, when the headers give only a bound. */
#define SAMPLE_LIMIT (4 * KF_MIB)

/* What lies before an image in a compressed bundle is decompressed too, but not kept. */
enum { SKIPPING_DISCOUNT = 16 };

kf_binary *kf_binary_new(kf_source source, kf_format format) {
    kf_binary *binary = calloc(1, sizeof *binary);
    if (binary) {
        binary->source = source;
        binary->contents.info.format = format;
    }
    return binary;
}

void kf_binary_forget_summaries(kf_binary *binary) {
    for (size_t i = 0; binary->summaries && i < binary->contents.images.count; i++) {
        if (binary->summaries[i]) {
            free(binary->summaries[i]->kernel_names);
            free(binary->summaries[i]->bodies);
        }
        free(binary->summaries[i]);
    }
    free(binary->summaries);
    binary->summaries = NULL;
}

void kf_binary_take_contents(kf_binary *binary, bool with_images, kf_contents *contents) {
    kf_binary_forget_summaries(binary);
    *contents = with_images ? binary->contents
                            : (kf_contents){.info = binary->contents.info,
                                            .processor = binary->contents.processor,
                                            .slimmed = binary->contents.slimmed,
                                            .strings = binary->contents.strings,
                                            .kpack = binary->contents.kpack};
    if (with_images)
        binary->contents = (kf_contents){0};
    else
        memset(&binary->contents.strings, 0, sizeof binary->contents.strings);
}

void kf_binary_close(kf_binary *binary) {
    if (!binary)
        return;
    kf_binary_forget_summaries(binary);
    if (binary->owns_source)
        kf_source_close(&binary->source);
    kf_contents_free(&binary->contents);
    free(binary);
}

kf_status kf_binary_summary(kf_binary *binary, size_t image, const kf_image_summary **summary,
                            kf_error *error) {
    if (!binary->summaries)
        binary->summaries = calloc(binary->contents.images.count + 1, sizeof(kf_image_summary *));
    if (!binary->summaries)
        return KF_FAIL_MEMORY(error);
    if (!binary->summaries[image]) {
        kf_image_summary *made = malloc(sizeof *made);
        const kf_status status =
            made ? kf_image_summarise(&binary->source, &binary->contents.images.items[image], made, error)
                 : KF_FAIL_MEMORY(error);
        if (status != KF_OK) {
            free(made);
            return status;
        }
        binary->summaries[image] = made;
    }
    *summary = binary->summaries[image];
    return KF_OK;
}

/* A process maps no section headers, so the file is read. One that is gone or replaced shows nothing. */
static kf_status find_sign_on_disk(const kf_binary *binary, kf_sign sign, bool *shows, kf_error *error) {
    kf_source source;
    kf_error cause;
    kf_status status = binary->path ? kf_source_open(binary->path, &source, &cause) : KF_ERROR_IO;
    if (status == KF_OK) {
        status = kf_find_sign(kf_range_of(&source), &binary->contents.info, sign, shows, &cause);
        kf_source_close(&source);
    }
    return status == KF_ERROR_MEMORY ? KF_FAIL_MEMORY(error) : KF_OK;
}

kf_status kf_binary_shows(kf_binary *binary, kf_sign sign, bool *shows, kf_error *error) {
    *shows = binary->signs_found >> sign & 1;
    if (binary->signs_sought >> sign & 1)
        return KF_OK;
    const kf_range file = {&binary->source, binary->file_offset, binary->file_size};
    KF_TRY(file.size ? kf_find_sign(file, &binary->contents.info, sign, shows, error)
                     : find_sign_on_disk(binary, sign, shows, error));
    binary->signs_sought |= 1U << sign;
    binary->signs_found |= (unsigned)*shows << sign;
    return KF_OK;
}

static kf_status find_toolkit(kf_binary *binary, kf_error *error) {
    kf_contents *contents = &binary->contents;
    int stated = 0;
    int bound = 0;
    for (size_t i = 0; i < contents->images.count; i++) {
        stated = KF_MAX(stated, contents->images.items[i].toolkit);
        bound = KF_MAX(bound, contents->images.items[i].oldest_toolkit);
    }
    const kf_image *sample = NULL;
    for (size_t i = 0; i < contents->modules.count; i++) {
        const kf_module *module = &contents->modules.items[i];
        const int best = kf_module_sample(contents, module);
        const kf_image *image = best < 0 ? NULL : &kf_module_images(contents, module)[best];
        if (image && image->target.kind == KF_CODE_SASS &&
            (!sample || kf_image_is_better_sample(image, sample)))
            sample = image;
    }
    if (sample && !sample->toolkit && (sample->size <= SAMPLE_LIMIT || !stated)) {
        const kf_image_summary *summary;
        KF_TRY(kf_binary_summary(binary, (size_t)(sample - contents->images.items), &summary, error));
        stated = KF_MAX(stated, summary->toolkit);
    }
    contents->info.toolkit = stated ? KF_MAX(stated, bound) : 0;
    return KF_OK;
}

kf_status kf_binary_finish(kf_binary *binary, kf_error *error) {
    kf_contents *contents = &binary->contents;
    kf_binary_info *info = &contents->info;
    info->module_count = contents->modules.count;
    info->image_count = contents->images.count;
    uint64_t expanded = 0;
    for (size_t i = 0; i < info->image_count; i++)
        expanded +=
            contents->images.items[i].size + contents->images.items[i].bundle_offset / SKIPPING_DISCOUNT;
    if (expanded > KF_MAX_EXPANSION_BASE &&
        (expanded - KF_MAX_EXPANSION_BASE) / KF_MAX_EXPANSION > binary->source.size)
        return KF_FAIL(error, KF_ERROR_LIMIT,
                       "its images claim %" PRIu64 " MiB, past the limit for a file of its size",
                       expanded / KF_MIB);
    KF_TRY(find_toolkit(binary, error));
    KF_TRY(kf_slim_record_read(&binary->source, contents, error));
    /* The compiler that ran is the best witness of a static runtime's minor version. */
    if (info->runtime_linkage == KF_LINKAGE_STATIC &&
        (!info->runtime || info->runtime / 1000 == info->toolkit / 1000))
        info->runtime = info->toolkit;
    return KF_OK;
}

kf_status kf_binary_hand_out(kf_binary *made, kf_status status, kf_binary **binary, kf_error *error) {
    if (status == KF_OK)
        status = kf_binary_finish(made, error);
    if (status == KF_OK)
        *binary = made;
    else
        kf_binary_close(made);
    return status;
}

const kf_binary_info *kf_binary_describe(const kf_binary *binary) {
    return &binary->contents.info;
}

const kf_module *kf_binary_module(const kf_binary *binary, size_t module) {
    return module < binary->contents.modules.count ? &binary->contents.modules.items[module] : NULL;
}

const kf_image *kf_binary_image(const kf_binary *binary, size_t image) {
    return image < binary->contents.images.count ? &binary->contents.images.items[image] : NULL;
}

static kf_status require_image(const kf_binary *binary, size_t image, kf_error *error) {
    return kf_binary_image(binary, image) ? KF_OK
                                          : KF_FAIL(error, KF_ERROR_ARGUMENT, "there is no image %zu", image);
}

kf_status kf_binary_read_image(const kf_binary *binary, size_t image, void *buffer, kf_error *error) {
    KF_TRY(require_image(binary, image, error));
    return kf_image_read(&binary->source, &binary->contents.images.items[image], buffer, error);
}

kf_status kf_binary_kernels(const kf_binary *binary, size_t image, kf_kernel_visitor visit, void *context,
                            kf_error *error) {
    KF_TRY(require_image(binary, image, error));
    return kf_image_kernels(&binary->source, &binary->contents.images.items[image], visit, context, NULL,
                            error);
}
