/* The checks of a package that a lock names, and that is not installed. */
#ifndef KF_DOCTOR_LOCKED_H
#define KF_DOCTOR_LOCKED_H

#include "catalogue/completion.h"
#include "doctor/examination.h"

/* The project whose file a cure changes. It has no tool for a list of requirements. */
kf_managed_project kf_project_of_lock(const kf_lock *lock);

/* In place of all checks of files. */
void kf_check_locked(kf_examination *exam, kf_examined *examined);

/* Says what was assumed and what was left out. Call it after the last package. */
void kf_conclude_lock(kf_examination *exam);

/* The rest serves those. The libraries that it loads, as far as the lock has them. `cuda` is its own. */
void kf_check_locked_libraries(kf_examination *exam, kf_examined *examined, int cuda);

/* NULL unless the catalogue can judge the package on the machine that is asked about. */
const kf_build *kf_judged_build(const kf_examination *exam, const kf_package *package);

/* The version of CUDA that the lock pins for the package; 0 when it does not show. */
int kf_cuda_of_locked(const kf_examination *exam, const kf_examined *examined);

/* Adds the error for a verdict that fails. `subject` starts the sentence. */
void kf_report_locked_failure(kf_examination *exam, kf_examined *examined, const char *subject,
                              const kf_result *result, const kf_setup *setup, kf_cure cure);

#endif
