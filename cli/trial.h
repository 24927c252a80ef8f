/* check --try: each binary goes to the driver in a child process. */
#ifndef KF_CLI_TRIAL_H
#define KF_CLI_TRIAL_H

#include "survey/survey.h"

#include <kernfit/machine.h>

#include <stdio.h>

/* The machine with its GPUs' ordinals. Fails, saying why, when it has no usable GPU. */
kf_status probe_for_trial(kf_machine **machine, kf_error *error);

/* A kf_questions.try_load, whose context is that machine. */
kf_status try_load(const void *machine, kf_binary *binary, const kf_setup *setup, const kf_result *untried,
                   kf_trial *trial, kf_error *error);

typedef struct trial_task {
    const kf_binary *binary;
    int ordinal;
    const bool *wanted; /* one for each module */
    kf_trial *trial;
    FILE *out;
} trial_task;

/* The child's work, whose context is a trial_task. */
void try_and_send(const void *context, FILE *out);

#endif
