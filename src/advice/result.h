/* A judgement as the library hands it out: counts, the driver's error, and advice. Nothing changes a result
 * once it is made. */
#ifndef KF_ADVICE_RESULT_H
#define KF_ADVICE_RESULT_H

#include "base/text.h"
#include "verdict/judgement.h"

#define KF_FIX_LABEL "Fix: "

typedef struct kf_full_result {
    kf_result summary; /* first, so that a pointer to one is a pointer to the other */
    kf_standing standing;
    kf_load *loads;
    size_t load_count;
    KF_ARRAY(kf_advice) advice;
    KF_ARRAY(char *) missing_kernels;
    kf_trial *trial; /* may be NULL */
    kf_result *
        with_new_driver; /* the result under a driver that is new enough, if that was asked for and differs */
    /* Sets of advice, with a bit for each. */
    uint64_t build_flags;    /* only for who builds the file */
    uint64_t other_build;    /* only for who does not */
    uint64_t details;        /* only for the curious */
    uint64_t labelled;       /* it starts with KF_FIX_LABEL */
    uint64_t feature_switch; /* of an AMD GPU, with which the code loads as it is */
    uint64_t workarounds;    /* settings of ROCm that may do in place of another build */
    uint64_t repair_offer;
    char *repair_command; /* NULL with no offer */
    bool lost_code_to_slimming;
    size_t other_owners; /* see kf_result_share */
} kf_full_result;

/* Replaces `*result` with `earlier` if the two are the same, which they can be only without advice and loads.
 * Each owner still frees it, on one thread at a time. */
void kf_result_share(kf_result **result, kf_result *earlier);

/* The subject that stands for a binary. */
kf_subject kf_subject_of(kf_binary *binary);

/* kf_check, with all that can be asked. */
kf_status kf_check_subject(const kf_subject *subject, const kf_inquiry *inquiry, kf_result **result,
                           kf_error *error);

/* Whether a newer libcuda on top of the same kernel driver would cure one of these reasons. */
bool kf_newer_libcuda_may_help(kf_reasons reasons);

/* The same inquiry with a driver that is new enough, which is stored in `driver`. */
kf_inquiry kf_with_new_driver(kf_inquiry inquiry, kf_driver *driver);

/* The driver compiles about 1 MiB of PTX a second. A size of 0 is one that is not known. */
static inline bool kf_is_trivial_jit(uint64_t bytes) {
    return bytes && bytes <= (uint64_t)256 * 1024;
}

/* "This is an expected gap, and does not count: REASON." */
void kf_text_add_expected_gap(kf_text *text, const char *reason);

static inline const kf_full_result *kf_full_result_of(const kf_result *result) {
    return (const kf_full_result *)result;
}

#endif
