/* What one line of a tool's report says about its machine. The tools are nvidia-smi (its table, -L and -q),
 * PyTorch's collect_env and its relatives, and rocminfo. */
#ifndef KF_PASTED_CLUES_H
#define KF_PASTED_CLUES_H

#include "target/gpu_names.h"
#include "target/host.h"

enum { KF_CLUE_VERSION_SIZE = 32 };

/* A string is empty where the line does not give it. */
typedef struct kf_clue {
    bool is_certain;    /* only such a tool writes this line; a person may also type "Driver Version: 535" */
    bool starts_report; /* it comes before the GPUs and the driver, and only once */
    bool promises_gpus; /* a list of them follows, or starts here */
    bool asks_driver;   /* the tool looked for a driver, even if it found none */
    bool is_first_gpu;
    bool lacks_features;               /* a later line may give the same GPU with its xnack and sramecc */
    char gpu[KF_LONGEST_GPU_NAME + 2]; /* one that is too long stays too long */
    char driver[KF_CLUE_VERSION_SIZE], cuda[KF_CLUE_VERSION_SIZE];
    kf_host_processor processor;
} kf_clue;

/* False when the line, which ends at a line break, says nothing. */
bool kf_read_clue(const char *line, kf_clue *clue);

/* Whether it is the date or a border above nvidia-smi's table. */
bool kf_is_report_decoration(const char *line);

/* The state that one of nvidia-smi's complaints shows; NULL for other text. */
const char *kf_state_of_complaint(const char *line);

#endif
