/* A judgement as the library hands it out: counts, the driver's error, and advice. Nothing changes a result
 * once it is made. */
#ifndef KF_ADVICE_RESULT_H
#define KF_ADVICE_RESULT_H

#include "base/text.h"
#include "verdict/judgement.h"

typedef struct kf_full_result {
    kf_result summary; /* first, so that a pointer to one is a pointer to the other */
    kf_standing standing;
    kf_load *loads;
    size_t load_count;
    KF_ARRAY(kf_advice) advice;
    KF_ARRAY(char *) missing_kernels;
    kf_trial *trial; /* may be NULL */
} kf_full_result;

/* The subject that stands for a binary. */
kf_subject kf_subject_of(kf_binary *binary);

/* kf_check, with all that can be asked. */
kf_status kf_check_subject(const kf_subject *subject, const kf_inquiry *inquiry, kf_result **result,
                           kf_error *error);

/* "This is an expected gap, and does not count: REASON." */
void kf_text_add_expected_gap(kf_text *text, const char *reason);

static inline const kf_full_result *kf_full_result_of(const kf_result *result) {
    return (const kf_full_result *)result;
}

#endif
