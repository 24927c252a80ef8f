/* A compiler that a package runs on the machine must suit both the GPU and the driver. */
#ifndef KF_DOCTOR_COMPILER_FAULTS_H
#define KF_DOCTOR_COMPILER_FAULTS_H

#include "doctor/examination.h"
#include "target/versions.h"
#include "verdict/version_bounds.h"

enum { KF_LAST_CUDA_12 = 12090 };

typedef struct kf_compiler {
    const char *name; /* "Its ptxas" */
    int version;      /* 0 when it is not known */
    const kf_setup *setup;
} kf_compiler;

kf_span kf_suitable_compilers(const kf_setup *setup);

/* At the upper end, only the major version counts. */
bool kf_is_among_compilers(kf_span span, int version);

bool kf_is_unsuited(const kf_compiler *it);
void kf_report_compiler(kf_examination *exam, kf_examined *examined, const kf_compiler *it, bool is_error,
                        kf_cure cure);

/* The wheel with a ptxas in that span, preferring CUDA 12's, and its folder. NULL when there is none. */
const char *kf_ptxas_wheel(kf_pool *pool, kf_span span, const char **folder);

#endif
