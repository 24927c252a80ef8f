/* One image of each module in a stream, from which a verdict can later learn the module's kernels. A sample
 * is kept as it is stored while a budget lasts. After that it is read at once, which costs time instead. */
#ifndef KF_SCAN_SAMPLES_H
#define KF_SCAN_SAMPLES_H

#include "formats/contents.h"
#include "formats/reader.h"

#include <stdatomic.h>

typedef struct kf_sample {
    kf_image image;
    uint8_t *stored; /* NULL when `summary` stands for it */
    kf_image_summary summary;
} kf_sample;

typedef struct kf_samples {
    KF_ARRAY(kf_sample) list;
    atomic_size_t *held_by_all; /* bytes, over all threads */
    uint64_t bytes_read;
} kf_samples;

/* Takes `stored` over. Images must come in file order. */
kf_status kf_samples_add(kf_samples *samples, kf_image image, uint8_t *stored, kf_error *error);

/* Answers for the samples that are `context`. */
kf_recall kf_samples_recall;

void kf_samples_free(kf_samples *samples);

#endif
