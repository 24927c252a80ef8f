/* All that is fixed about each reason. */
#ifndef KF_ADVICE_REASONS_H
#define KF_ADVICE_REASONS_H

#include "verdict/choose.h"

typedef enum kf_reason_class {
    KF_CLASS_OTHER,
    KF_CLASS_OLD_DRIVER, /* a newer driver cures it */
    KF_CLASS_NO_CODE,    /* no driver cures it */
    KF_CLASS_DOUBT,      /* the verdict is `unknown` */
} kf_reason_class;

typedef struct kf_reason_facts {
    kf_reason reason;
    const char *name;
    kf_reason_class reason_class;
    int cuda_error;      /* what the driver or the runtime returns; 0 when there is no such number */
    const char *summary; /* a clause for a heading: "no code for this GPU" */
    const char *cause;   /* NULL when it is written from the binary's details */
    const char *fix;     /* likewise, or when there is none */
} kf_reason_facts;

/* In the order of their priority; NULL past the last. */
const kf_reason_facts *kf_reason_by_priority(size_t priority);

/* The reason of the highest priority in a set, which is the one that the driver would report. For the empty
 * set, the facts of KF_REASON_NONE. */
const kf_reason_facts *kf_first_reason(kf_reasons set);

static inline const kf_reason_facts *kf_facts_of_reason(kf_reason reason) {
    return kf_first_reason(KF_BIT(reason));
}

kf_reasons kf_reasons_of_class(kf_reason_class reason_class);

/* What cudaGetErrorString says of an error that a reason gives. */
const char *kf_cuda_error_text(int cuda_error);

#endif
