/* What a bug report says of the machine and of the build that failed. */
#ifndef KF_EXPLAIN_REPORTED_FACTS_H
#define KF_EXPLAIN_REPORTED_FACTS_H

#include "doctor/other_build.h"

typedef struct kf_reported {
    kf_setups setups;
    kf_driver driver;
    kf_host_processor processor;
    const char *unread_gpu; /* why a GPU's name could not be read; may be NULL */
    kf_family family;
    const char *name, *version; /* of the framework's distribution; empty when the text gives none */
    int cuda;                   /* that it was built with; 0 when that is not given */
    bool is_cpu_only;
    const char *targets; /* NULL when the text lists none */
    int python;
    bool is_windows;
    kf_present present;
} kf_reported;

kf_reported kf_read_reported(kf_pool *pool, const char *text);

#endif
