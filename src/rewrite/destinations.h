/* Every file under the paths that a user names, and where its result goes. */
#ifndef KF_REWRITE_DESTINATIONS_H
#define KF_REWRITE_DESTINATIONS_H

#include "rewrite/installed_records.h"
#include "rewrite/rewrite.h"

typedef struct kf_task {
    kf_disk_node node; /* its path is resolved */
    bool is_named;
    const struct kf_task *first_link;   /* an earlier name of the same file; may be NULL */
    kf_change change;                   /* its paths are as the user spelt them */
    char fields[KF_RECORD_FIELDS_SIZE]; /* of the result, for a RECORD; may be empty */
} kf_task;

typedef KF_ARRAY(kf_task) kf_tasks;

/* Fills `tasks`, `records` and the report's `results`. Fails when outputs would clash with inputs or each
 * other. */
kf_status kf_list_tasks(const kf_rewrite_options *options, kf_tasks *tasks, kf_installed_records *records,
                        kf_rewrite_report *report, kf_error *error);

void kf_tasks_free(kf_tasks *tasks);

#endif
