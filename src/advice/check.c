/* Joins a binary, which reads, to the verdict, which does not. */
#include "formats/binary.h"
#include "verdict/judgement.h"

static kf_status summary_of(void *binary, size_t image, const kf_image_summary **summary, kf_error *error) {
    return kf_binary_summary(binary, image, summary, error);
}

kf_status kf_check(kf_binary *binary, const kf_gpu *gpu, const kf_driver *driver,
                   const kf_check_options *options, kf_result **result, kf_error *error) {
    return kf_judge(&binary->contents, binary->path, (kf_oracle){summary_of, binary}, gpu, driver, options,
                    result, error);
}
