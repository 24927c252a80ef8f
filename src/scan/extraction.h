/* Writes images to files. They are first written to a hidden folder, and get their names only when the
 * scan is over: so no half-written file is left, and names do not depend on the order of threads. */
#ifndef KF_SCAN_EXTRACTION_H
#define KF_SCAN_EXTRACTION_H

#include "scan/inputs.h"
#include "support/pool.h"
#include "survey/survey.h"

typedef struct kf_extracted {
    const char *path;
    const kf_file *source;
    size_t module, image; /* `image` counts within the module */
    const kf_image *about;
} kf_extracted;

typedef struct kf_extraction {
    const char *folder;
    KF_ARRAY(kf_target) targets; /* none: all */
    kf_survey survey;
    KF_ARRAY(kf_extracted) written;
    size_t scrambled; /* wanted, but not readable */
    kf_pool pool;
} kf_extraction;

/* Takes `folder` and `targets`, and fills the rest. Free it in any case. */
kf_status kf_extract(const kf_inputs *inputs, kf_extraction *extraction, kf_error *error);

void kf_extraction_free(kf_extraction *extraction);

#endif
