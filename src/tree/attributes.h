/* What writing needs that differs from system to system. */
#ifndef KF_TREE_ATTRIBUTES_H
#define KF_TREE_ATTRIBUTES_H

#include "base/error.h"

#include <sys/stat.h>

typedef enum kf_likeness {
    KF_AS_NEW_FILE,    /* the owner and group are kept where that is allowed */
    KF_AS_COPY,        /* the times are kept too */
    KF_AS_REPLACEMENT, /* it fails if the owner or the group would lose access */
} kf_likeness;

/* Gives a file the owner, mode and extended attributes of `model`. */
kf_status kf_copy_file_attributes(int model, int descriptor, kf_likeness likeness, kf_error *error);
kf_status kf_copy_folder_attributes(const char *model, const char *path, kf_error *error);

/* When its contents last changed, in the finest unit that the system has. */
int64_t kf_time_written(const struct stat *about);

/* The next three fail as system calls do. The first makes a link that leads to `target`, or for NULL to where
 * the link `model` leads. */
int kf_make_link_like(const char *model, const char *target, const char *path);

/* Not every file system can do these two. */
int kf_rename_to_new_name(const char *from, const char *to);
int kf_swap_names(const char *a, const char *b);

#endif
