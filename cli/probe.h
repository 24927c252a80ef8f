/* Probes in a child process, so that a driver that crashes or hangs becomes a state of the machine.
 * Call these before starting threads or using CUDA. Release the result with kf_machine_free. */
#ifndef KF_CLI_PROBE_H
#define KF_CLI_PROBE_H

#include "survey/setups.h"

#include <stdio.h>

/* The state and exactly the visible GPUs of both vendors, calling cuInit only where NVML cannot tell. The one
 * doubt that may remain is KF_DOUBT_ORDER, so the state is never KF_MACHINE_UNDECIDED. */
kf_status probe_this_machine(kf_machine **machine, kf_error *error);

kf_status probe_with_options(kf_probe_options options, kf_machine **machine, kf_error *error);

/* Starts the driver, which shows the faults that NVML cannot see, as a process with these variables would.
 * NULL stands for this process's. Where the driver refuses to start, the GPUs are those that NVML lists, so
 * that code can still be judged. */
kf_status probe_as_process(const kf_words *variables, kf_machine **machine, kf_error *error);

/* The folder that stands for this machine's /proc, /sys and /dev; empty for the real ones. */
const char *system_root(void);

/* Fails, and says to use --gpu, when it has no usable one. */
kf_status add_gpus_of_this_machine(kf_pool *pool, kf_setups *setups, kf_error *error);

/* The same, with the GPUs that a variable hides, for a change that outlasts the variable. It also fails when
 * a hidden GPU cannot be identified. */
kf_status add_every_gpu_of_this_machine(kf_pool *pool, kf_setups *setups, kf_error *error);

typedef struct probe_request {
    kf_probe_options options;
    bool shows_hidden;
    const kf_words *variables; /* to probe under, in place of this process's; may be NULL */
} probe_request;

/* The child's work, whose context is a probe_request. */
void probe_and_send(const void *request, FILE *out);

#endif
