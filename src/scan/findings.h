/* What a scan gathers, from any thread. */
#ifndef KF_SCAN_FINDINGS_H
#define KF_SCAN_FINDINGS_H

#include "environment/packages.h"
#include "scan/aliases.h"

#include <pthread.h>

typedef struct kf_findings {
    kf_files files;
    KF_ARRAY(kf_record) records;
    kf_aliases aliases; /* of members of archives; kept only when there are patterns */
    size_t setup_count; /* of each file's results */
    pthread_mutex_t lock;
} kf_findings;

#define KF_NO_FINDINGS(setups) ((kf_findings){.setup_count = (setups), .lock = PTHREAD_MUTEX_INITIALIZER})

/* Each takes its argument over, even when it fails, and fails when the path is NULL. */
kf_status kf_findings_add_file(kf_findings *findings, kf_file *file, kf_error *error);
kf_status kf_findings_add_record(kf_findings *findings, kf_record *record, kf_error *error);
kf_status kf_findings_add_alias(kf_findings *findings, kf_alias *alias, kf_error *error);

/* Gives each file that the patterns left out a name that they let through, or drops it. Adds to
 * `*renamed` for each that is kept. */
kf_status kf_findings_apply_aliases(kf_findings *findings, const kf_inputs *inputs, size_t *renamed,
                                    kf_error *error);

/* Puts the files in the order of a survey. */
void kf_findings_sort(kf_findings *findings);

/* Moves the forward-compatibility drivers out of the files. */
kf_status kf_findings_take_compat_drivers(kf_findings *findings, kf_files *drivers, kf_error *error);

void kf_findings_free(kf_findings *findings);

#endif
