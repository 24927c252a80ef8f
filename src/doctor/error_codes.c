#include "doctor/error_codes.h"

static const kf_error_code codes[] = {
#include "error_codes.rows"
};

const kf_error_code *kf_error_codes(size_t *count) {
    *count = KF_COUNT(codes);
    return codes;
}
