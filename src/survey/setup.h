#ifndef KF_SURVEY_SETUP_H
#define KF_SURVEY_SETUP_H

#include "support/pool.h"
#include "target/host.h"

#include <kernfit/target.h>

/* A GPU under a driver. */
typedef struct kf_setup {
    kf_gpu gpu;
    kf_driver driver;
    kf_host_processor processor; /* of the machine, where that is known */
    kf_words hosts;              /* that have it, in a fleet; the survey does not own them */
    kf_words one_vendor_hosts;   /* those of them that have no GPU of the other vendor */
    bool is_hidden;              /* it only serves to check a claimed target, and no report shows it */
    bool is_refused;             /* in a survey: an image asks for more than this machine has */
} kf_setup;

#endif
