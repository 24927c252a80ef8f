#include "verdict/witness.h"

#include "base/error.h"
#include "base/limits.h"
#include "verdict/kernels.h"

static const uint64_t size_limits[KF_SIZE_CLASSES - 1] = {64 * 1024, 512 * 1024, 4 * KF_MIB};
enum { LARGEST = KF_SIZE_CLASSES - 1 };

size_t kf_size_class(const kf_judgement *judgement, size_t module) {
    const int image = kf_first_image_to_read(judgement, module);
    size_t found = 0;
    while (image >= 0 && found < LARGEST && kf_images_of(judgement, module)[image].size > size_limits[found])
        found++;
    return found;
}

static bool all_is_native(const kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (judgement->states[i].fate != KF_OUTCOME_IGNORED && judgement->states[i].fate != KF_OUTCOME_NATIVE)
            return false;
    return true;
}

kf_status kf_find_witness(const kf_judgement *judgement, kf_module_test *test, const void *context,
                          kf_witness *witness) {
    *witness = (kf_witness){0};
    for (size_t size = 0; size <= LARGEST; size++) {
        /* When all is native, reading a large image could only turn `native` into `none`. */
        const bool assume_kernels =
            judgement->every_module_counts || (size == LARGEST && all_is_native(judgement));
        for (size_t i = 0; i < kf_module_count(judgement); i++) {
            if (judgement->states[i].fate == KF_OUTCOME_IGNORED || !test(judgement, i, context) ||
                kf_size_class(judgement, i) != size)
                continue;
            const kf_image_summary *summary = NULL;
            if (!assume_kernels)
                KF_TRY(kf_module_kernels(judgement, i, &summary));
            if (!summary || !kf_summary_is_empty(summary)) {
                *witness = (kf_witness){true, i};
                return KF_OK;
            }
        }
    }
    return KF_OK;
}

bool kf_witness_shows_empty(const kf_judgement *judgement, kf_witness witness, size_t module) {
    if (!witness.found)
        return true;
    const size_t own = kf_size_class(judgement, module);
    const size_t last = kf_size_class(judgement, witness.module);
    return own < last || (own == last && module < witness.module);
}
