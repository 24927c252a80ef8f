#include "survey/ruling.h"

kf_advice kf_ruling_advice_without(const kf_ruling *ruling, size_t index, uint64_t hidden) {
    const kf_result *result = ruling->result;
    const bool is_waived = ruling->verdict != result->verdict || ruling->expected_gap != result->expected_gap;
    const kf_advice *advice;
    for (size_t i = 0; (advice = kf_result_advice(result, i)); i++, hidden >>= 1)
        if (!(hidden & 1) && (!is_waived || advice->kind == KF_ADVICE_CAUSE) && index-- == 0)
            return *advice;
    return index == 0 ? ruling->note : (kf_advice){0};
}

kf_advice kf_ruling_advice(const kf_ruling *ruling, size_t index) {
    return kf_ruling_advice_without(ruling, index, 0);
}
