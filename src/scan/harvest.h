/* What a scan gathers, from any thread. */
#ifndef KF_SCAN_HARVEST_H
#define KF_SCAN_HARVEST_H

#include "scan/aliases.h"
#include "scan/owners.h"

#include <pthread.h>

typedef struct kf_harvest {
    kf_pool pool; /* for all but the list of files */
    kf_files files;
    KF_ARRAY(kf_record) records;
    kf_surveyed_images images;
    kf_aliases aliases; /* of members of archives; kept only when there are patterns */
    size_t setup_count; /* of each file's results */
    pthread_mutex_t lock;
} kf_harvest;

#define KF_EMPTY_HARVEST(setups) ((kf_harvest){.setup_count = (setups), .lock = PTHREAD_MUTEX_INITIALIZER})

/* Each copies the strings. The first takes over what else the file holds. */
void kf_harvest_add_file(kf_harvest *findings, kf_file *file);
void kf_harvest_add_record(kf_harvest *findings, kf_record record);
void kf_harvest_add_alias(kf_harvest *findings, kf_alias alias);
void kf_harvest_add_image(kf_harvest *findings, kf_surveyed_image image);

/* Gives each file that the patterns left out a name that they let through, or drops it. Gives how many are
 * kept. */
size_t kf_harvest_apply_aliases(kf_harvest *findings, const kf_inputs *inputs);

/* Gives the files to the survey, in its order, with their packages and with the pool. */
void kf_harvest_deliver(kf_harvest *findings, kf_survey *survey);

void kf_harvest_free(kf_harvest *findings);

#endif
