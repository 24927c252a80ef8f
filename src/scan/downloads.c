#include "scan/downloads.h"

#include "archive/deflate.h"
#include "base/limits.h"
#include "formats/binary.h"

enum { SAMPLE_SIZE = 8 * 1024, MOST_SAMPLES = 192 };

typedef struct estimator {
    const kf_binary *binary;
    kf_file *file;
    unsigned fewest_samples;
} estimator;

static bool may_shrink(const kf_image *image) {
    return image->compression == KF_COMPRESSION_NONE || image->compression == KF_COMPRESSION_LZ4;
}

/* Takes the target's images as one row of bytes, and a sample in each step of that row. The place within a
 * step varies, so that images of one size are not always met in the same section. */
static kf_status estimate_target(void *context, size_t index, kf_error *error) {
    const estimator *work = context;
    const kf_contents *contents = &work->binary->contents;
    kf_target_total *total = &work->file->targets.items[index];
    const uint64_t samples = KF_MIN(total->stored_bytes / KF_MIB + work->fewest_samples, MOST_SAMPLES);
    const uint64_t step = KF_MAX(total->stored_bytes / samples, SAMPLE_SIZE);
    uint64_t passed = 0;
    uint64_t taken = 0;
    uint64_t next = total->stored_bytes * 5 / 8 % step;
    double shares = 0;
    for (size_t i = 0; i < contents->images.count; i++) {
        const kf_image *image = &contents->images.items[i];
        if (kf_target_compare(image->target, total->target) != 0)
            continue;
        for (; next < KF_MIN(passed + image->stored_size, total->stored_bytes);
             next = taken * step + taken * 2654435761U % step) {
            const uint64_t start = (next - passed) / SAMPLE_SIZE * SAMPLE_SIZE;
            const uint64_t size = KF_MIN(image->stored_size - start, SAMPLE_SIZE);
            uint64_t deflated = size;
            if (may_shrink(image))
                KF_TRY(kf_deflated_size(kf_range_of(&work->binary->source), image->offset + start, size,
                                        &deflated, error));
            shares += (double)KF_MIN(deflated, size) / (double)size;
            taken++;
        }
        passed += image->stored_size;
    }
    if (taken)
        total->download_bytes = (uint64_t)(shares / (double)taken * (double)total->stored_bytes);
    return KF_OK;
}

kf_status kf_estimate_download(kf_workers *workers, const kf_binary *binary, unsigned fewest_samples,
                               kf_file *file, kf_error *error) {
    for (size_t i = 0; i < file->targets.count; i++)
        file->targets.items[i].download_bytes = file->targets.items[i].stored_bytes;
    /* The objects of a static library are many, so their errors cancel. */
    estimator work = {binary, file, file->member_size ? 1 : fewest_samples};
    return kf_for_each(workers, file->is_packed ? file->targets.count : 0, estimate_target, &work, error);
}

static kf_download *download_at(kf_survey *survey, kf_map *by_path, const char *path) {
    kf_download **known = (kf_download **)kf_map_at(&survey->pool, by_path, path);
    if (!*known) {
        *known = kf_pool_allocate(&survey->pool, sizeof **known);
        (*known)->path = kf_pool_string(&survey->pool, path);
        KF_APPEND(&survey->pool, survey->downloads, *known);
    }
    return *known;
}

static const char *name_of_input(const kf_inputs *inputs, size_t input) {
    if (input < inputs->paths.count)
        return inputs->paths.items[input];
    return inputs->packages.count ? inputs->packages.items[0] : "";
}

/* A format that packs tighter than deflate can leave the estimates larger than all of the download. */
static void keep_within_downloads(kf_survey *survey) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (!file->download || file->download->device_bytes <= file->download->bytes)
            continue;
        const double share = (double)file->download->bytes / (double)file->download->device_bytes;
        for (size_t t = 0; t < file->targets.count; t++)
            file->targets.items[t].download_bytes =
                (uint64_t)(share * (double)file->targets.items[t].download_bytes);
    }
}

void kf_list_downloads(const kf_walk *walk, kf_survey *survey) {
    kf_map by_path = {0};
    for (size_t i = 0; i < walk->files.count; i++) {
        const kf_found *found = &walk->files.items[i];
        if (found->problem || strcmp(found->path, "-") == 0)
            continue;
        const bool is_apart = found->named || kf_is_named_as_package(found->path);
        download_at(survey, &by_path, is_apart ? found->path : name_of_input(walk->inputs, found->input))
            ->bytes += kf_tree_stat(found->place.tree, found->place.path).size;
    }
    for (size_t i = 0; i < survey->files.count; i++) {
        kf_file *file = &survey->files.items[i];
        kf_download *download = NULL;
        for (size_t size = strlen(file->path); size && !download; size--)
            if (!file->path[size] || file->path[size] == '/')
                download = kf_map_get_bytes(&by_path, file->path, size);
        download = download ? download : kf_map_get(&by_path, name_of_input(walk->inputs, file->input));
        for (size_t t = 0; download && t < file->targets.count; t++)
            download->device_bytes += file->targets.items[t].download_bytes;
        file->download = download;
    }
    keep_within_downloads(survey);
}
