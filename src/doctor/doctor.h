/* Why the GPU does not work in an environment, and what cures it. It only reads files. */
#ifndef KF_DOCTOR_DOCTOR_H
#define KF_DOCTOR_DOCTOR_H

#include "doctor/diagnosis.h"
#include "packages/environment.h"

struct kf_examination;

typedef struct kf_doctor_request {
    const char *subject;       /* what the report calls it */
    kf_locations locations;    /* one, or all that a root has */
    kf_words packages;         /* by name; none stands for all */
    kf_setups setups;          /* none when the machine has no usable GPU */
    const kf_machine *machine; /* NULL when the GPUs were named */
    const char *system_root;   /* with `machine`: the folder that holds its /proc, empty for the real one */
    kf_check_options check;
    /* Sees each environment once its files are judged, and may add what running it shows. May be NULL. */
    void (*after_checks)(void *context, struct kf_examination *exam);
    void *context;
    struct kf_containers *image; /* in place of `locations`; else NULL */
    bool is_active;              /* so that commands need not name the environment */
    bool has_other_vendor;       /* the machine also has GPUs that are not among `setups` */
    bool is_rehearsal;           /* the subject is what a plan would install */
} kf_doctor_request;

kf_status kf_diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                      kf_error *error);

/* The same in two steps, so that a subject is read once and judged for many machines. The request must
 * outlive the reading. Free that even after a failure; it may be NULL. */
typedef struct kf_reading kf_reading;

kf_status kf_read_subject(kf_pool *pool, const kf_doctor_request *request, kf_reading **result,
                          kf_error *error);
void kf_reading_free(kf_reading *reading);

/* For the request's setups at these places, or with NULL for all of them. */
kf_diagnosis kf_judge_reading(kf_reading *reading, const size_t *places, size_t count);

/* The vendor that most of its code is for. */
kf_vendor kf_vendor_of_reading(const kf_reading *reading);

#endif
