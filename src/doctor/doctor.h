/* Why the GPU does not work in an environment, and what cures it. It only reads files. */
#ifndef KF_DOCTOR_DOCTOR_H
#define KF_DOCTOR_DOCTOR_H

#include "doctor/diagnosis.h"
#include "packages/environment.h"

typedef struct kf_doctor_request {
    const char *subject;       /* what the report calls it */
    kf_locations locations;    /* one, or all that a root has */
    bool is_active;            /* so that commands need not name the environment */
    kf_words packages;         /* by name; none stands for all */
    kf_setups setups;          /* none when the machine has no usable GPU */
    const kf_machine *machine; /* NULL when the GPUs were named */
    const char *system_root;   /* with `machine`: the folder that holds its /proc, empty for the real one */
    bool has_other_vendor;     /* the machine also has GPUs that are not among `setups` */
    kf_check_options check;
} kf_doctor_request;

kf_status kf_diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                      kf_error *error);

#endif
