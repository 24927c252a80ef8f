/* The numbers in a kf_device, as the text and JSON reports name them. */
#ifndef KF_MACHINE_SPEC_TABLE_H
#define KF_MACHINE_SPEC_TABLE_H

#include "base/text.h"

#include <kernfit/machine.h>

typedef enum kf_spec_unit {
    KF_UNIT_COUNT,
    KF_UNIT_BYTES,
    KF_UNIT_KHZ,
    KF_UNIT_BITS,
    KF_UNIT_BYTES_PER_SECOND,
    KF_UNIT_YES_NO,
    KF_UNIT_COMPUTE_MODE,
} kf_spec_unit;

typedef struct kf_spec {
    const char *key; /* the field's name, in C and in JSON */
    size_t offset;
    size_t length; /* above 1 for an array */
    kf_spec_unit unit;
    const char *label;
} kf_spec;

const kf_spec *kf_specs(size_t *count);

/* Its label, in the terms of the GPU's vendor. */
const char *kf_spec_label(const kf_spec *spec, const kf_device *device);

/* The `length` numbers of a spec; NULL when any is absent. */
const int64_t *kf_spec_values(const kf_spec *spec, const kf_device *device);

const char *kf_compute_mode_name(int64_t mode);

/* "GPU 0: NVIDIA H200 (9.0, Hopper)"; and that line with one for each spec. */
void kf_text_add_device_heading(kf_text *out, const kf_device *device);
void kf_text_add_device(kf_text *out, const kf_device *device);

#endif
