/* What the readers find in a binary, as plain data. */
#ifndef KF_FORMATS_CONTENTS_H
#define KF_FORMATS_CONTENTS_H

#include "base/array.h"
#include "formats/slim_record.h"
#include "target/host.h"

#include <kernfit/binary.h>

/* Where a binary that ROCm has split finds its code. Both are NULL for any other. */
typedef struct kf_kpack_reference {
    const char *binary;   /* its name in the archives */
    const char *patterns; /* their paths from the binary's folder, one on each line, with * for a processor */
} kf_kpack_reference;

typedef struct kf_contents {
    kf_binary_info info;
    kf_host_processor processor; /* of a host file */
    KF_ARRAY(kf_module) modules;
    KF_ARRAY(kf_image) images;
    KF_ARRAY(char *) strings;
    kf_slim_record slimmed;
    kf_kpack_reference kpack;
} kf_contents;

typedef enum kf_legibility {
    KF_LEGIBLE,
    KF_ILLEGIBLE,     /* opaque, or only a target's name */
    KF_ILLEGIBLE_HERE /* this build lacks the decompressor, or the bytes are not in memory */
} kf_legibility;

/* What only an image's payload tells. */
typedef struct kf_image_summary {
    kf_legibility legibility;
    int toolkit;
    size_t kernel_count;
    char *kernel_names; /* one after another, each with its NUL */
    char *bodies;       /* a kf_body for each kernel */
    bool needs_link;    /* it uses a symbol that neither it nor the driver defines */
} kf_image_summary;

/* What only a search of a host binary's names tells. */
typedef enum kf_sign {
    KF_SIGN_ASKS_FOR_GPU, /* it imports a function that gives the compute capability */
    KF_SIGN_COMPILES_PTX, /* it links or opens NVRTC or nvJitLink */
    KF_SIGN_USES_OPTIX,
} kf_sign;

/* Starts a module; the images added next are its own. */
kf_status kf_contents_add_module(kf_contents *contents, kf_module module, kf_error *error);
kf_status kf_contents_add_image(kf_contents *contents, kf_image image, kf_error *error);

/* Removes the last module and its images. */
void kf_contents_drop_module(kf_contents *contents);

/* Puts the modules, and with them the images, in file order. */
kf_status kf_contents_sort(kf_contents *contents, kf_error *error);

/* The module that starts at `offset`, once they are in order; or NULL. */
kf_module *kf_contents_module_at(const kf_contents *contents, uint64_t offset);

/* A copy that lives as long as the contents; NULL when memory runs out. */
const char *kf_contents_keep_string(kf_contents *contents, const char *text);

void kf_contents_free(kf_contents *contents);

static inline const kf_image *kf_module_images(const kf_contents *contents, const kf_module *module) {
    return module->image_count ? &contents->images.items[module->first_image] : NULL;
}

/* Whether `a` is the cheaper one to learn a module's kernels and toolkit from. */
bool kf_image_is_better_sample(const kf_image *a, const kf_image *b);

/* The best sample of a module, counted within it; -1 when it has no images. */
int kf_module_sample(const kf_contents *contents, const kf_module *module);

#endif
