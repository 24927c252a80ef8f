/* The errors of CUDA, HIP, cuBLAS and cuDNN, by number, name and message. */
#ifndef KF_DOCTOR_ERROR_CODES_H
#define KF_DOCTOR_ERROR_CODES_H

#include "doctor/diagnosis.h"

/* HIP has CUDA's numbers, and names that CUDA's runtime or driver also has. */
typedef enum kf_api { KF_API_CUDA, KF_API_CUBLAS, KF_API_CUDNN } kf_api;

typedef struct kf_error_code {
    kf_api api;
    int number;
    const char *names;   /* without their prefix; for CUDA the runtime's, then the driver's if it differs */
    const char *message; /* the start of what the library prints, in lower case; may be NULL */
    kf_finding_kind kind;
    const char *meaning, *fix;
} kf_error_code;

const kf_error_code *kf_error_codes(size_t *count);

#endif
