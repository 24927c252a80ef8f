/* Fills a survey: describes and judges each binary that a scan finds. */
#ifndef KF_SCAN_EXAMINE_H
#define KF_SCAN_EXAMINE_H

#include "scan/inputs.h"
#include "survey/survey.h"

/* Each is the fewest samples that are taken of a target in a file. */
typedef enum kf_effort { KF_NO_EFFORT, KF_FOR_A_REPORT = 24, KF_FOR_A_DECISION = 64 } kf_effort;

/* What to find out. */
typedef struct kf_questions {
    const kf_setup *setups;
    size_t setup_count;
    bool only_vendors_found; /* leave out the setups of a vendor for which there is no code */
    kf_check_options check;
    bool loads;                 /* keep what happens to each module */
    bool images;                /* keep modules and images */
    kf_effort downloads;        /* to find what a user downloads, and the share of each target */
    bool kernels;               /* list kernels */
    const char *kernel_pattern; /* only those; may be NULL */
    bool with_cuda_compat;      /* let a forward-compatibility driver among the inputs count */
    bool without_advice;        /* nor the names of missing kernels */
    /* Fills `trial` by loading the modules, given their verdict so far. It may fork, and may be NULL. */
    kf_status (*try_load)(const void *context, kf_binary *binary, const kf_setup *setup,
                          const kf_result *untried, kf_trial *trial, kf_error *error);
    const void *try_context;
    const kf_inputs *inputs; /* set by kf_survey_run */
} kf_questions;

/* An input that cannot be read is a file with an error, not a failure. Free the survey in any case. */
kf_status kf_survey_run(const kf_inputs *inputs, const kf_questions *questions, kf_survey *survey,
                        kf_error *error);

#endif
