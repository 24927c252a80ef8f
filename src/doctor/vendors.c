#include "doctor/vendors.h"

kf_setups kf_setups_of_vendor(kf_pool *pool, const kf_setups *setups, kf_vendor vendor) {
    kf_setups kept = {0};
    for (size_t i = 0; i < setups->count; i++)
        if (kf_target_vendor(setups->items[i].gpu.target) == vendor)
            KF_APPEND(pool, kept, setups->items[i]);
    return kept;
}

kf_vendor kf_main_vendor(const kf_survey *survey) {
    size_t lead = survey->files.count;
    for (const kf_file *file = survey->files.items; file && file < survey->files.items + survey->files.count;
         file++)
        lead = lead + kf_file_has_vendor(file, KF_VENDOR_AMD) - kf_file_has_vendor(file, KF_VENDOR_NVIDIA);
    return lead > survey->files.count ? KF_VENDOR_AMD : KF_VENDOR_NVIDIA;
}
