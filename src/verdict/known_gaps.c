#include "verdict/gaps.h"

#include "base/array.h"

static const kf_known_gap gaps[] = {
#include "known_gaps.rows"
};

const kf_known_gap *kf_known_gaps(size_t *count) {
    *count = KF_COUNT(gaps);
    return gaps;
}
