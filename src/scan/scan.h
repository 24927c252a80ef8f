/* Finds the binaries under the inputs, on all cores. */
#ifndef KF_SCAN_SCAN_H
#define KF_SCAN_SCAN_H

#include "scan/inputs.h"
#include "support/workers.h"
#include "survey/survey.h"

/* A stream passes only once, so the scan must know beforehand what will be asked of its images. */
typedef enum kf_payloads {
    KF_PAYLOADS_SAMPLED, /* the kernels of one image in each module */
    KF_PAYLOADS_WHOLE,   /* the bytes of every image */
} kf_payloads;

typedef struct kf_handler {
    /* Called for each binary with device code, from several threads. A failure becomes the file's error. */
    kf_status (*handle)(const void *context, kf_workers *workers, kf_binary *binary, kf_file *file,
                        kf_error *error);
    const void *context;
    kf_payloads payloads;
    bool forks; /* so there must be no other thread, whose locks the child would find taken */
} kf_handler;

kf_status kf_scan(const kf_inputs *inputs, kf_handler handler, kf_survey *survey, kf_error *error);

#endif
