/* Small reads of /sys, /proc and /dev. Paths are relative to an open folder, which is how a made-up root
 * takes the place of the real one. */
#ifndef KF_MACHINE_SYSFS_LINUX_H
#define KF_MACHINE_SYSFS_LINUX_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>

/* `root` is "" for the real one. Negative on failure. */
int kf_sysfs_open_root(const char *root);

bool kf_sysfs_exists(int folder, const char *path);

/* Whether this process may not read and write a node. It opens nothing, since that would wake the GPU, and it
 * also sees a refusal by the device cgroup. */
bool kf_sysfs_is_denied(int folder, const char *path);

/* Whether the device cgroup is what refuses it, and not its owner and mode. */
bool kf_sysfs_is_denied_by_cgroup(int folder, const char *path);

/* Reads the start of a file. False, with an empty `text`, when there is nothing. */
bool kf_sysfs_read(int folder, const char *path, char *text, size_t size);

/* A file that holds one number, in C's notation; `otherwise` when there is none. */
long kf_sysfs_number(int folder, const char *path, long otherwise);

/* NULL on failure. */
DIR *kf_sysfs_list(int folder, const char *path);

#endif
