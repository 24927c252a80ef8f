/* The words and the cures for device code that does not run, or not at once. */
#ifndef KF_DOCTOR_CODE_FINDINGS_H
#define KF_DOCTOR_CODE_FINDINGS_H

#include "doctor/examination.h"
#include "doctor/failures.h"

/* What the files of one package add up to on one setup. */
typedef struct kf_code_totals {
    const kf_part *worst;    /* NULL when all that counts runs */
    const kf_result *result; /* of the worst */
    kf_words optional;       /* names of files */
    uint64_t jit_bytes;
    kf_repair_offer repair;
} kf_code_totals;

void kf_report_unreadable_code(kf_examination *exam, kf_examined *examined, const kf_part *at,
                               const char *problem);

/* For totals whose worst file fails, or runs only in part. */
void kf_report_failing_code(kf_examination *exam, kf_examined *examined, const kf_code_totals *sum,
                            size_t setup);

/* An unknown verdict, optional code and a slow start. */
void kf_report_lesser_code(kf_examination *exam, kf_examined *examined, const kf_code_totals *sum,
                           size_t setup);

#endif
