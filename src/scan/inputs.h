#ifndef KF_SCAN_INPUTS_H
#define KF_SCAN_INPUTS_H

#include "packages/environment.h"

#include <kernfit/binary.h>

/* What to read. */
typedef struct kf_inputs {
    kf_words paths;     /* files, folders and archives; "-" is standard input */
    kf_words packages;  /* of Python, by name; for reports only */
    const char *python; /* that has them; likewise */
    kf_listing listed;  /* their files, which count as one more input */
    kf_system system;   /* this machine, with the variables for its loader */
    kf_words include, exclude;
    bool deps;                    /* also the libraries that each input would load */
    bool deep;                    /* also cubins in no fatbin */
    bool keeps_errors_for_report; /* so the command does not print them as they are */
    /* Called now and then, one call at a time; may be NULL. */
    void (*progress)(size_t files, uint64_t bytes);
    const char *targets; /* instead of paths; see kf_binary_from_targets */
    int toolkit;
    kf_compression compression;
} kf_inputs;

#endif
