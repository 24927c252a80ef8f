/* The reports of `doctor` and `explain`. */
#ifndef KF_REPORT_DIAGNOSIS_H
#define KF_REPORT_DIAGNOSIS_H

#include "explain/explain.h"
#include "report/style.h"

#include <jansson.h>

void kf_diagnosis_write_text(kf_text *out, kf_style style, const kf_diagnosis *diagnosis);
void kf_diagnosis_write_html(kf_text *out, const kf_diagnosis *diagnosis);
void kf_explanation_write_text(kf_text *out, kf_style style, const kf_explanation *explanation);

/* `start` opens its first line, and the others are indented. */
void kf_finding_write_headed(kf_text *out, kf_style style, const kf_finding *finding, const char *start);

json_t *kf_findings_json(const kf_finding_list *findings);
json_t *kf_diagnosis_json(const kf_diagnosis *diagnosis);
json_t *kf_explanation_json(const kf_explanation *explanation);

/* The parts on a fleet. The words are not yet made printable. */
const char *kf_fleet_in_words(kf_pool *pool, const kf_fleet_outcome *outcome);
const char *kf_machines_in_words(kf_pool *pool, const kf_machines *machines);
kf_words kf_unjudged_in_words(kf_pool *pool, const kf_fleet_outcome *outcome);
json_t *kf_fleet_outcome_json(const kf_fleet_outcome *outcome);

/* What leads up to the plans' command; NULL where a finding shows that, or there is none. */
const char *kf_plan_in_words(kf_pool *pool, const kf_diagnosis *diagnosis);

#endif
