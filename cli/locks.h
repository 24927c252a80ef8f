/* What doctor does with a lock before it is judged. */
#ifndef KF_CLI_LOCKS_H
#define KF_CLI_LOCKS_H

#include "doctor/doctor.h"
#include "packages/lock.h"
#include "tree/roots.h"

typedef struct lock_options {
    kf_lock_target target;
    bool fetch;
    const char *fetched; /* a folder of leftovers, to remove after the diagnosis; may be NULL */
} lock_options;

/* The lock of a project whose environment is missing or empty; else NULL. */
const char *lock_of_unsynced_project(kf_pool *pool, const kf_tree *tree, const char *folder,
                                     bool or_requirements);

/* The lock that a place stands for, given what it would be otherwise; else NULL. */
const char *lock_at(kf_pool *pool, kf_place place, const kf_locations *otherwise);

/* Makes it the request's subject. It is read once the machines are known. */
kf_status use_lock(kf_pool *pool, const kf_tree *tree, const char *path, kf_doctor_request *request);

/* Reads and completes the request's lock for these machines, and fetches if asked. Without a lock, it only
 * refuses the options. */
kf_status load_lock(kf_pool *pool, lock_options *options, kf_doctor_request *request, const kf_setups *setups,
                    kf_error *error);

/* Downloads the wheels that the catalogue lacks, through uv or pip, and gives the folder of their packages.
 */
kf_status fetch_wheels(kf_lock *lock, const char **folder, const char **site, kf_error *error);

#endif
