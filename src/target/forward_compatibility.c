#include "target/forward_compatibility.h"

#include "base/array.h"
#include "base/words.h"
#include "target/gpu_facts.h"
#include "target/versions.h"

#include <stdlib.h>

/* As the notes in conda-forge's packages of these versions state them. */
static const kf_cuda_compat known[] = {
    {12090, {535, 550, 560, 565, 570, 575}, 6},
    {13020, {535, 570, 580, 590, 595}, 5},
};

bool kf_gpu_takes_cuda_compat(const kf_gpu *gpu) {
    const kf_market market = kf_gpu_market(gpu);
    if (gpu->target.kind != KF_CODE_SASS || market != KF_MARKET_UNKNOWN)
        return gpu->target.kind == KF_CODE_SASS && market == KF_MARKET_DATA_CENTRE;
    size_t count;
    const kf_series *series = kf_all_series(&count);
    bool is_sold_to_data_centres = false;
    for (size_t i = 0; i < count; i++) {
        if (series[i].brand->kind != KF_CODE_SASS || series[i].arch != gpu->target.arch)
            continue;
        if (kf_find_word(series[i].brand->before, "geforce"))
            return false;
        is_sold_to_data_centres |= series[i].brand->market == KF_MARKET_DATA_CENTRE;
    }
    return is_sold_to_data_centres;
}

int kf_driver_branch(const kf_driver *driver) {
    const kf_release *release = kf_release_of_cuda(driver->cuda);
    const char *version = driver->version[0] ? driver->version : release->linux_driver;
    return version ? (int)strtol(version, NULL, 10) : release->branch;
}

bool kf_cuda_compat_serves(const kf_cuda_compat *compat, const kf_driver *driver, int needed) {
    for (size_t i = 0; compat->cuda >= needed && compat->cuda > driver->cuda && i < compat->branch_count; i++)
        if (compat->branches[i] == kf_driver_branch(driver))
            return true;
    return false;
}

int kf_known_cuda_compat(const kf_driver *driver, int needed) {
    for (size_t i = 0; i < KF_COUNT(known); i++)
        if (kf_cuda_compat_serves(&known[i], driver, needed))
            return known[i].cuda;
    return 0;
}
