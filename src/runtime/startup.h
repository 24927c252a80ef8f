/* The start-up check without the trial load, which kf_usable_device must not bring into a program. */
#ifndef KF_RUNTIME_STARTUP_H
#define KF_RUNTIME_STARTUP_H

#include "base/text.h"
#include <kernfit/startup.h>

typedef struct kf_gpu_answer {
    kf_usability summary;
    kf_result *result;
    kf_text binary, why;
} kf_gpu_answer;

typedef struct kf_full_startup {
    kf_startup summary; /* first, so that a pointer to one is a pointer to the other */
    kf_startup_options options;
    kf_machine *own_machine;
    kf_gpu_answer *gpus; /* one for each of the machine's */
    size_t gpu_count;
    bool has_code;
    kf_text subject; /* the binary that was asked about, by name */
    kf_text why;
} kf_full_startup;

/* Probes and judges. With options->confirm, every GPU that passes has its ordinal. */
kf_status kf_startup_judge(const void *address, const kf_startup_options *options, kf_full_startup **startup,
                           kf_error *error);

/* Draws the summary from the GPUs' answers. */
kf_status kf_startup_conclude(kf_full_startup *startup, kf_error *error);

/* Whether a binary's result has a say. With an address, even an expected gap has. */
static inline bool kf_startup_counts(const void *address, const kf_result *result) {
    return result->verdict != KF_VERDICT_NONE && (address || !result->expected_gap);
}

/* Why the start-up check says no. */

/* Writes the `why` of a GPU that is not usable. */
void kf_startup_explain_gpu(const kf_full_startup *startup, kf_gpu_answer *gpu);

/* Writes the `why` of the whole answer. */
void kf_startup_explain(kf_full_startup *startup, size_t usable_gpus);

/* The last part of a path. */
void kf_text_add_file_name(kf_text *text, const char *path);

/* "NVIDIA H200 (9.0)". */
void kf_text_add_gpu_model(kf_text *text, const kf_gpu *gpu);

#endif
