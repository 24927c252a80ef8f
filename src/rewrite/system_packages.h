/* Which files the system's own package manager installed. Its records are read, and never changed. */
#ifndef KF_REWRITE_SYSTEM_PACKAGES_H
#define KF_REWRITE_SYSTEM_PACKAGES_H

#include "rewrite/places.h"

#include <pthread.h>

/* Any thread may ask. Each system's records are read at the first question about it. */
typedef struct kf_system_packages {
    kf_pool pool;
    KF_ARRAY(struct kf_system_records *) systems;
    pthread_mutex_t lock;
} kf_system_packages;

/* Adds a sentence to `warning` if dpkg or rpm owns the file, which is at `path` on disk. */
void kf_warn_of_system_package(kf_system_packages *packages, const kf_tree *tree, const char *path,
                               kf_range contents, kf_text *warning);

/* That sentence. `package` may be NULL. */
void kf_warn_of_owner(kf_text *warning, const char *manager, const char *package);

#endif
