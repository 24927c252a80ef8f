/* What a scan gathers, from any thread. */
#ifndef KF_SCAN_HARVEST_H
#define KF_SCAN_HARVEST_H

#include "scan/aliases.h"
#include "scan/owners.h"

#include <pthread.h>

typedef struct kf_harvest {
    kf_files files;
    KF_ARRAY(kf_record) records;
    kf_aliases aliases; /* of members of archives; kept only when there are patterns */
    size_t setup_count; /* of each file's results */
    pthread_mutex_t lock;
} kf_harvest;

#define KF_EMPTY_HARVEST(setups) ((kf_harvest){.setup_count = (setups), .lock = PTHREAD_MUTEX_INITIALIZER})

/* Each takes its argument over, even when it fails, and fails when the path is NULL. */
kf_status kf_harvest_add_file(kf_harvest *findings, kf_file *file, kf_error *error);
kf_status kf_harvest_add_record(kf_harvest *findings, kf_record *record, kf_error *error);
kf_status kf_harvest_add_alias(kf_harvest *findings, kf_alias *alias, kf_error *error);

/* Gives each file that the patterns left out a name that they let through, or drops it. Adds to
 * `*renamed` for each that is kept. */
kf_status kf_harvest_apply_aliases(kf_harvest *findings, const kf_inputs *inputs, size_t *renamed,
                                   kf_error *error);

/* Puts the files in the order of a survey. */
void kf_harvest_sort(kf_harvest *findings);

/* Moves the forward-compatibility drivers out of the files. */
kf_status kf_harvest_take_compat_drivers(kf_harvest *findings, kf_files *drivers, kf_error *error);

void kf_harvest_free(kf_harvest *findings);

#endif
