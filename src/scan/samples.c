#include "scan/samples.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/image.h"
#include "verdict/kernels.h"

#include <stdlib.h>
#include <string.h>

#define BUDGET KF_OR_WHEN_FUZZING(64 * KF_MIB, 1024)

static kf_status summarise_stored(const kf_sample *sample, kf_image_summary *summary, kf_error *error) {
    const kf_image *image = &sample->image;
    kf_source source = kf_source_of_memory(sample->stored, (size_t)image->stored_size);
    source.only_extent.offset = image->offset;
    source.size += image->offset;
    return kf_image_summarise(&source, image, summary, error);
}

static void drop_stored(kf_samples *samples, kf_sample *sample) {
    if (sample->stored)
        *samples->held_by_all -= (size_t)sample->image.stored_size;
    free(sample->stored);
    sample->stored = NULL;
}

kf_status kf_samples_add(kf_samples *samples, kf_image image, uint8_t *stored, kf_error *error) {
    if (!KF_PUSH(samples->list, (kf_sample){.image = image, .stored = stored})) {
        free(stored);
        return KF_FAIL_MEMORY(error);
    }
    kf_sample *sample = &samples->list.items[samples->list.count - 1];
    *samples->held_by_all += (size_t)image.stored_size;
    const bool in_budget = *samples->held_by_all <= BUDGET;
    if (in_budget || samples->bytes_read > KF_MAX_EXPANSION_BASE + image.offset * KF_MAX_EXPANSION)
        return KF_OK;
    samples->bytes_read += image.size;
    /* One that is damaged stays, to be reported only if it is asked for, as from a file. */
    if (summarise_stored(sample, &sample->summary, NULL) == KF_OK)
        drop_stored(samples, sample);
    return KF_OK;
}

static int compare_to_sample(const void *offset, const void *sample) {
    const uint64_t a = *(const uint64_t *)offset;
    const uint64_t b = ((const kf_sample *)sample)->image.offset;
    return (a > b) - (a < b);
}

kf_status kf_samples_recall(const void *context, const kf_image *image, kf_image_summary *summary,
                            kf_error *error) {
    const kf_samples *samples = context;
    const kf_sample *sample = samples->list.count
                                  ? bsearch(&image->offset, samples->list.items, samples->list.count,
                                            sizeof *sample, compare_to_sample)
                                  : NULL;
    if (!sample)
        return KF_OK;
    if (sample->stored)
        return summarise_stored(sample, summary, error);
    kf_text names = {0};
    if (sample->summary.kernel_count)
        kf_text_add_bytes(&names, sample->summary.kernel_names,
                          (size_t)(kf_summary_end(&sample->summary) - sample->summary.kernel_names));
    if (names.failed)
        return KF_FAIL_MEMORY(error);
    *summary = sample->summary;
    summary->kernel_names = names.data;
    return KF_OK;
}

void kf_samples_free(kf_samples *samples) {
    for (size_t i = 0; i < samples->list.count; i++) {
        drop_stored(samples, &samples->list.items[i]);
        free(samples->list.items[i].summary.kernel_names);
    }
    free(samples->list.items);
}
