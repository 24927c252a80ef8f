#include "survey/ruling.h"

kf_advice kf_ruling_advice(const kf_ruling *ruling, size_t index) {
    const kf_result *result = ruling->result;
    const bool is_waived = ruling->verdict != result->verdict || ruling->expected_gap != result->expected_gap;
    const kf_advice *advice;
    for (size_t i = 0; (advice = kf_result_advice(result, i)); i++)
        if ((!is_waived || advice->kind == KF_ADVICE_CAUSE) && index-- == 0)
            return *advice;
    return (kf_advice){KF_ADVICE_NOTE, index == 0 ? ruling->note : NULL};
}
