/* The distinct targets of some images, in the order that reports list them. */
#ifndef KF_VERDICT_TARGET_SET_H
#define KF_VERDICT_TARGET_SET_H

#include "base/array.h"
#include "base/text.h"

#include <kernfit/binary.h>

typedef struct kf_target_total {
    kf_target target;
    size_t images;
    uint64_t stored_bytes, bytes;
    uint64_t download_bytes; /* in the archive that they came in; 0 unless a survey was asked for it */
} kf_target_total;

typedef KF_ARRAY(kf_target_total) kf_target_set;

/* False when memory runs out. */
bool kf_target_set_add(kf_target_set *set, kf_target_total more);
bool kf_target_set_add_images(kf_target_set *set, const kf_image *images, size_t count);

/* "machine code for sm_75 and sm_80, and PTX for compute_90". */
void kf_text_add_targets(kf_text *text, const kf_target_set *set);

#endif
