/* The lists of files that installers keep, which must follow those files: each Python package's RECORD, and
 * each conda package's record. Paths are on disk; see places.h.
 *
 * A list is read again and replaced while other runs wait, and takes a file's hash only if the file is still
 * the one that was hashed. So the last run to change a file is the last to describe it. */
#ifndef KF_REWRITE_INSTALLED_LISTS_H
#define KF_REWRITE_INSTALLED_LISTS_H

#include "rewrite/places.h"
#include "support/map.h"

#include <pthread.h>
#include <stdatomic.h>

/* One thread adds lists. After that, any thread may call the rest. */
typedef struct kf_installed_lists {
    kf_pool pool;
    kf_map seen;    /* lists, and the folders that were searched for them */
    kf_map by_name; /* from a file's name to the entries that may lead to it */
    KF_ARRAY(struct kf_installed_list *) all;
    atomic_size_t mended; /* files whose entries were wrong, although this run left the files as they were */
    pthread_mutex_t lock;
} kf_installed_lists;

/* Reads the file if it is such a list, and was not read before. */
void kf_lists_add(kf_installed_lists *lists, const kf_tree *tree, const char *path);

/* Adds those of each folder above `path`, since a package's folder or one library may be named alone. */
void kf_lists_add_above(kf_installed_lists *lists, const kf_tree *tree, const char *path);

/* Whether a list has the file. `package`, which may be NULL, gets the Python package's name if there is one.
 */
bool kf_lists_have(const kf_installed_lists *lists, const char *path, const char **package);

/* Fails if a list that has the file could not be replaced. */
kf_status kf_lists_can_follow(const kf_installed_lists *lists, const char *path, kf_error *error);

/* Hashes a listed file. Its entries will be changed if it `is_new`, or if they are wrong. */
kf_status kf_lists_follow(kf_installed_lists *lists, const char *path, bool is_new, kf_error *error);

/* Its entries will be removed. */
void kf_lists_drop(kf_installed_lists *lists, const char *path);

/* Writes those changes. */
kf_status kf_lists_save(kf_installed_lists *lists, kf_error *error);

#endif
