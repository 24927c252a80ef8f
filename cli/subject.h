/* What `doctor` is to examine. */
#ifndef KF_CLI_SUBJECT_H
#define KF_CLI_SUBJECT_H

#include "doctor/doctor.h"

/* At most one is set. With none, it is the active environment. */
typedef struct subject {
    const char *place, *python, *pid;
} subject;

bool is_active_environment(const kf_system *own, const kf_location *location);

/* Fills in the request's subject, locations and `is_active`. */
kf_status choose_subject(kf_pool *pool, const subject *given, kf_doctor_request *request, kf_error *error);

#endif
