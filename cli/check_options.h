#ifndef KF_CLI_CHECK_OPTIONS_H
#define KF_CLI_CHECK_OPTIONS_H

#include "command.h"
#include "fleet.h"
#include "gate/baseline.h"
#include "gate/expect.h"
#include "report/check.h"
#include "scan/inputs.h"
#include "survey/setups.h"

typedef struct check_request {
    kf_pool *pool;
    kf_inputs inputs;
    bool gaps_were_piped;
    bool has_both_vendors; /* this machine or the fleet does, and a binary needs only one of them */
    kf_setups setups;      /* from --gpu */
    const char *fleet_path, *baseline_path, *html_path;
    kf_baseline baseline;
    kf_fleet fleet;
    scheduler scheduler;
    kf_gap_list gaps;
    kf_policy policy;
    uint64_t max_size;
    const char *driver, *jit, *kernel;
    bool all_gpus, strict, modules, verbose, json;
    bool quiet, for_github;
    bool trial;
    kf_machine *trial_machine;
    kf_claims claims; /* its text is NULL unless --targets goes with files */
} check_request;

/* As read_options. Free the request in any case. */
bool read_check_options(command_call *call, check_request *request);

void free_check_request(check_request *request);

#endif
