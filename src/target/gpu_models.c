#include "target/gpu_models.h"

#include "base/array.h"

static const kf_brand brands[] = {
#include "brands.rows"
};

static const kf_series series[] = {
#include "nvidia_models.rows"

#include "amd_models.rows"
};

const kf_series *kf_all_series(size_t *count) {
    *count = KF_COUNT(series);
    return series;
}
