/* Why the GPU does not work in an environment, and what cures it. It only reads files. */
#ifndef KF_DOCTOR_DOCTOR_H
#define KF_DOCTOR_DOCTOR_H

#include "doctor/diagnosis.h"
#include "packages/installed.h"
#include "tree/roots.h"

typedef struct kf_doctor_request {
    kf_system system;          /* all paths here, and in the inventory, are paths in its tree */
    const char *subject;       /* what the report calls the environment */
    const char *prefix;        /* of a virtual or conda environment; may be NULL */
    kf_python python;          /* all zeros when there is none */
    bool is_active;            /* so that commands need not name it */
    const char *loose;         /* a plain folder or program; may be NULL */
    kf_words running;          /* the libraries that a process has loaded */
    kf_words packages;         /* by name; none stands for all */
    kf_setups setups;          /* none when the machine has no usable GPU */
    const kf_machine *machine; /* NULL when the GPUs were named */
    bool has_other_vendor;     /* the machine also has GPUs that are not among `setups` */
    kf_check_options check;
} kf_doctor_request;

kf_status kf_diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                      kf_error *error);

#endif
