/* Finds the binaries under the inputs, on all cores. */
#ifndef KF_SCAN_SCAN_H
#define KF_SCAN_SCAN_H

#include "scan/inputs.h"
#include "support/workers.h"
#include "survey/survey.h"

/* An object of a static library that has device code. */
typedef struct kf_object {
    kf_binary *binary;
    kf_file file;
} kf_object;

typedef struct kf_handler {
    /* Called for each binary with device code, from several threads. A failure becomes the file's error. */
    kf_status (*handle)(const void *context, kf_workers *workers, kf_binary *binary, kf_file *file,
                        kf_error *error);
    /* Sees all objects of a static library, before `handle` sees each. May be NULL. */
    kf_status (*handle_library)(const void *context, const char *path, kf_object *objects, size_t count,
                                kf_error *error);
    const void *context;
    unsigned
        processors; /* 1 << the processor of each machine in question, for images with several platforms */
    bool lists_downloads;
    bool forks; /* so there must be no other thread, whose locks the child would find taken */
} kf_handler;

kf_status kf_scan(const kf_inputs *inputs, kf_handler handler, kf_survey *survey, kf_error *error);

#endif
