#include "fleet/formats.h"

#include "base/array.h"
#include "base/pattern.h"
#include "base/words.h"

static const struct {
    const char *pattern, *gpu;
} types[] = {
#include "instance_types.rows"
};

const char *kf_gpu_of_instance_type(const char *type) {
    char lower[64] = "";
    for (size_t i = 0; type && type[i] && i + 1 < sizeof lower; i++)
        lower[i] = kf_lower(type[i]);
    for (size_t i = 0; *lower && i < KF_COUNT(types); i++)
        if (kf_pattern_matches(types[i].pattern, lower))
            return types[i].gpu;
    return NULL;
}
