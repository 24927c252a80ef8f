/* The image that the driver picks in one module, and whether it then accepts it. */
#ifndef KF_VERDICT_CHOOSE_H
#define KF_VERDICT_CHOOSE_H

#include <kernfit/verdict.h>

/* A set of kf_reason. */
typedef uint64_t kf_reasons;

#define KF_BIT(reason) ((kf_reasons)1 << (reason))

typedef struct kf_choice {
    kf_verdict verdict; /* NATIVE, JIT, UNKNOWN or FAILS */
    int image;          /* picked, though perhaps refused; -1 when none fits */
    kf_reasons reasons;
    kf_reason assumed; /* with this known, a JIT module might be NATIVE */
} kf_choice;

kf_choice kf_choose(const kf_module *module, const kf_image *images, kf_target gpu, const kf_driver *driver);

/* Why the driver would refuse an image that fits; 0 when it would not. */
kf_reasons kf_driver_objections(const kf_image *image, const kf_driver *driver);

/* The oldest driver that accepts an image, as a CUDA version. */
int kf_image_oldest_driver(const kf_image *image);

#endif
