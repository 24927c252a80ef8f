/* What went wrong in a watched run, and what cures it. */
#ifndef KF_DOCTOR_RUN_H
#define KF_DOCTOR_RUN_H

#include "doctor/examination.h"
#include "doctor/run_suspects.h"

typedef struct kf_run_report {
    const kf_suspects *suspects;
    kf_finding_list findings;
    kf_words notes;
} kf_run_report;

/* The environment or program that the suspects are about. */
kf_location kf_location_of_run(kf_pool *pool, const kf_suspects *suspects);

/* What the run showed, given an examination of its files that has had its checks. */
kf_finding_list kf_judge_run(kf_examination *exam, const kf_suspects *suspects);

/* `request` has the run's location and this machine. It is NULL for a run that needs no examination. */
kf_run_report kf_report_on_run(kf_pool *pool, const kf_suspects *suspects, const kf_doctor_request *request);

#endif
