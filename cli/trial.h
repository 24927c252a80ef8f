/* check --try: each binary goes to the driver in a copy of this process. */
#ifndef KF_CLI_TRIAL_H
#define KF_CLI_TRIAL_H

#include "survey/survey.h"

#include <kernfit/machine.h>

/* The machine with its GPUs' ordinals. Fails, saying why, when it has no usable GPU. */
kf_status probe_for_trial(kf_machine **machine, kf_error *error);

/* A kf_questions.try_load, whose context is that machine. */
kf_status try_load(const void *machine, kf_binary *binary, const kf_setup *setup, const kf_result *untried,
                   kf_trial *trial, kf_error *error);

#endif
