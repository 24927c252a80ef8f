/* One command of `kernfit repair`, for all the files of a package that it would cure. */
#ifndef KF_DOCTOR_REPAIR_OFFER_H
#define KF_DOCTOR_REPAIR_OFFER_H

#include "doctor/diagnosis.h"

typedef struct kf_repair_offer {
    kf_words paths;
    const char *options;
    bool leaves_a_failure; /* in a file that the package needs */
} kf_repair_offer;

/* Adds the file if its result offers a repair. */
void kf_repair_offer_add(kf_pool *pool, kf_repair_offer *offer, const char *path, const kf_result *result);

/* A sentence that ends in the command; NULL when that would not cure the package. */
const char *kf_offer_of_repair(kf_pool *pool, const kf_repair_offer *offer);

#endif
