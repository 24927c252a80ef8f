/* The reports of `doctor` and `explain`. */
#ifndef KF_REPORT_DIAGNOSIS_H
#define KF_REPORT_DIAGNOSIS_H

#include "explain/explain.h"
#include "report/style.h"

#include <jansson.h>

void kf_diagnosis_write_text(kf_text *out, kf_style style, const kf_diagnosis *diagnosis);
void kf_diagnosis_write_html(kf_text *out, const kf_diagnosis *diagnosis);
void kf_explanation_write_text(kf_text *out, kf_style style, const kf_explanation *explanation);

json_t *kf_diagnosis_json(const kf_diagnosis *diagnosis);
json_t *kf_explanation_json(const kf_explanation *explanation);

#endif
