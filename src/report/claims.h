/* The report of `check PATH --targets LIST`. */
#ifndef KF_REPORT_CLAIMS_H
#define KF_REPORT_CLAIMS_H

#include "report/check.h"

void kf_claims_write_text(kf_text *out, const kf_check_report *report);

json_t *kf_claims_json(const kf_claims *claims);

#endif
