#include "advice/result.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

void kf_result_free(kf_result *result) {
    kf_full_result *full = (kf_full_result *)result;
    if (!full || full->other_owners--)
        return;
    for (size_t i = 0; i < full->advice.count; i++)
        free((void *)full->advice.items[i].text);
    for (size_t i = 0; i < full->missing_kernels.count; i++)
        free(full->missing_kernels.items[i]);
    free(full->advice.items);
    free(full->missing_kernels.items);
    free(full->loads);
    free(full->trial);
    kf_result_free(full->with_new_driver);
    free(full->repair_command);

    free((void *)result->expected_gap);
    free(full);
}

void kf_result_share(kf_result **result, kf_result *earlier) {
    if (memcmp((const char *)*result, (const char *)earlier, offsetof(kf_full_result, other_owners)) != 0)
        return;
    kf_result_free(*result);
    ((kf_full_result *)earlier)->other_owners++;
    *result = earlier;
}

const kf_load *kf_result_load(const kf_result *result, size_t module) {
    const kf_full_result *full = (const kf_full_result *)result;
    return module < full->load_count ? &full->loads[module] : NULL;
}

const kf_advice *kf_result_advice(const kf_result *result, size_t index) {
    const kf_full_result *full = (const kf_full_result *)result;
    return index < full->advice.count ? &full->advice.items[index] : NULL;
}

const char *kf_result_missing_kernel(const kf_result *result, size_t index) {
    const kf_full_result *full = (const kf_full_result *)result;
    return index < full->missing_kernels.count ? full->missing_kernels.items[index] : NULL;
}

const char *kf_verdict_name(kf_verdict verdict) {
    static const char *const names[] = {"none", "native", "jit", "unknown", "partial", "fails"};
    return (size_t)verdict < KF_COUNT(names) ? names[verdict] : NULL;
}
