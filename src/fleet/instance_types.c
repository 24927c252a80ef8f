#include "fleet/instance_types.h"

#include "base/array.h"
#include "base/pattern.h"
#include "target/words.h"

/* Sources: the lists of accelerated instances of EC2, and of GPU sizes of Azure's virtual machines. The first
 * pattern that fits counts. Azure's newer sizes carry the model's name. */
static const char *const types[][2] = {
    {"p2.*", "K80"},
    {"p3.*", "V100"},
    {"p3dn.*", "V100"},
    {"p4d*", "A100"},
    {"p5.*", "H100"},
    {"p5e*", "H200"},
    {"p6-b200.*", "B200"},
    {"p6-b300.*", "B300"},
    {"p6e-gb200.*", "GB200"},
    {"p6e-gb300.*", "GB300"},
    {"g3.*", "M60"},
    {"g3s.*", "M60"},
    {"g4dn.*", "T4"},
    {"g4ad.*", "V520"},
    {"g5.*", "A10G"},
    {"g5g.*", "T4G"},
    {"g6.*", "L4"},
    {"g6f.*", "L4"},
    {"gr6*", "L4"},
    {"g6e.*", "L40S"},
    {"g7e.*", "RTX PRO 6000"},

    {"standard_n*_t4_*", "T4"},
    {"standard_n*_a10_*", "A10"},
    {"standard_n*_a100_*", "A100"},
    {"standard_n*_h100_*", "H100"},
    {"standard_n*_h200_*", "H200"},
    {"standard_n*_gb200_*", "GB200"},
    {"standard_n*_gb300_*", "GB300"},
    {"standard_n*_mi300x_*", "MI300X"},
    {"standard_n*_v620_*", "V620"},
    {"standard_n*_v710_*", "V710"},
    {"standard_n*rtxpro6000*", "RTX PRO 6000"},
    {"standard_nd96asr_v4", "A100"},
    {"standard_nd40*s_v2", "V100"},
    {"standard_nc*s_v3", "V100"},
    {"standard_nc*s_v2", "P100"},
    {"standard_nv*s_v3", "M60"},
    {"standard_nv*as_v4", "MI25"},
};

const char *kf_gpu_of_instance_type(const char *type) {
    char lower[64] = "";
    for (size_t i = 0; type && type[i] && i + 1 < sizeof lower; i++)
        lower[i] = kf_lower(type[i]);
    for (size_t i = 0; *lower && i < KF_COUNT(types); i++)
        if (kf_pattern_matches(types[i][0], lower))
            return types[i][1];
    return NULL;
}
