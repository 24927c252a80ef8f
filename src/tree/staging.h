/* The one way to put something on this machine's disks: it is written under a hidden name beside its place,
 * and renamed when it is whole. Until then it is a leftover. The hidden name depends only on the place, so
 * the next run takes over what a killed one left. */
#ifndef KF_TREE_STAGING_H
#define KF_TREE_STAGING_H

#include "tree/attributes.h"
#include "tree/leftovers.h"
#include "tree/tree.h"

/* Tells one state of a file from another. All zeros stands for no file. */
typedef struct kf_stamp {
    kf_identity identity;
    uint64_t size;
    int64_t written;
} kf_stamp;

/* The first describes a link, and does not follow it. */
kf_stamp kf_stamp_of(const char *path);
kf_stamp kf_stamp_of_open(int descriptor);

bool kf_has_stamp(const char *path, kf_stamp stamp);

/* Waits for other runs to be done with an open file, and keeps them waiting until it is closed. It gives up
 * after some seconds, since any program may hold such a lock. */
void kf_take_turn(int descriptor);

/* Start with only the first three members set. */
typedef struct kf_staged_file {
    const char *path;
    bool is_direct; /* it is written at `path` itself, in a staged folder or for another program */
    bool is_public; /* it gets the mode of any new file, and not that of a private one */
    kf_source source;
    kf_leftover *leftover; /* NULL while it is not open */
} kf_staged_file;

/* Makes it empty, and opens it. */
kf_status kf_staged_open(kf_staged_file *file, kf_error *error);
kf_status kf_staged_append(kf_staged_file *file, const void *bytes, size_t size, kf_error *error);

/* Puts it in its place, and closes it. Unless `replaced` is NULL, anything else in that place stays, and the
 * call fails. A direct file only stays where it is, as a leftover of its folder. */
kf_status kf_staged_commit(kf_staged_file *file, const kf_stamp *replaced, bool durably, kf_error *error);

/* Before that, gives it one more name in the same way. */
kf_status kf_staged_link(const kf_staged_file *file, const char *path, const kf_stamp *replaced,
                         kf_error *error);

/* Removes it, unless it was committed. */
void kf_staged_close(kf_staged_file *file);

/* A hidden folder beside `claim.path`, in which much can be made before any of it gets its name. */
typedef struct kf_staged_folder {
    kf_staged_file claim; /* keeps other runs away */
    const char *path;     /* NULL while there is none */
} kf_staged_folder;

kf_status kf_staged_folder_open(kf_pool *pool, const char *beside, kf_staged_folder *folder, kf_error *error);

/* Makes a folder, as a leftover. */
kf_status kf_stage_inner_folder(const char *path, kf_error *error);

/* Renames something that was made in a staged folder. `replaced` is as for a file. */
kf_status kf_publish(const char *from, const char *to, const kf_stamp *replaced, kf_error *error);

/* Removes it, with all that was not published. */
void kf_staged_folder_close(kf_staged_folder *folder);

/* Makes a folder and those above it, unless they are there. */
kf_status kf_make_folders(const char *path, kf_error *error);

/* The first gives the failure of the second, for a file that no longer has its stamp. */
kf_status kf_changed_meanwhile(kf_error *error);
kf_status kf_require_stamp(const char *path, kf_stamp stamp, kf_error *error);

/* Whether the path has one of the hidden names. */
bool kf_is_staged(const char *path);

/* Removes a file with such a name, unless a run is still writing it. */
void kf_remove_if_abandoned(const char *path);

#endif
