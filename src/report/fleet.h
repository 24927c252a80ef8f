/* The report of `check --fleet`: which machines run it, for people and for schedulers. */
#ifndef KF_REPORT_FLEET_H
#define KF_REPORT_FLEET_H

#include "report/check.h"

/* The value of Slurm's --exclude. Fails, and adds nothing, if a machine has no name that Slurm could know. */
kf_status kf_text_add_slurm_exclude(kf_text *text, const kf_placement *placement, kf_error *error);

/* The value of a pod's spec.affinity. Fails if no machine runs it, or one that does has no name. */
kf_status kf_kubernetes_affinity(const kf_placement *placement, json_t **affinity, kf_error *error);

json_t *kf_fleet_json(const kf_placement *placement);

/* "3 machines: node[01-03]". Unless `whole`, a long list is cut. */
void kf_text_add_hosts(kf_text *out, const kf_words *hosts, bool whole);

/* "12 run it, 3 do not, and 1 could not be judged." */
void kf_text_add_placement(kf_text *out, const kf_placement *placement);

void kf_fleet_write_text(kf_text *out, const kf_check_report *report);

#endif
