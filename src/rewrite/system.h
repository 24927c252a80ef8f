/* The system, as far as rewriting needs it. */
#ifndef KF_REWRITE_SYSTEM_H
#define KF_REWRITE_SYSTEM_H

#include "rewrite/plan/pieces.h"
#include "support/pool.h"

typedef enum kf_disk_node_kind {
    KF_DISK_FILE,
    KF_DISK_FOLDER,
    KF_DISK_LINK,
    KF_DISK_OTHER
} kf_disk_node_kind;

/* Something in a folder. */
typedef struct kf_disk_node {
    char *path;
    kf_disk_node_kind kind;
    uint64_t size, device, inode;
    int problem; /* an errno value, if it could not be examined or listed */
} kf_disk_node;

typedef KF_ARRAY(kf_disk_node) kf_disk_nodes;

/* Adds `path` and all below it, in order of name, each folder before what it holds. Only `path` itself may be
 * a link that is followed. Staged files that a killed run left are skipped, and with `tidy` removed. */
kf_status kf_list_nodes(const char *path, bool tidy, kf_disk_nodes *nodes, kf_error *error);

/* The absolute path without links, of a file whose last components need not exist. The caller frees it. */
kf_status kf_resolve_path(const char *path, char **resolved, kf_error *error);

bool kf_is_folder(const char *path);

/* Makes a folder and those above it, unless they are there. */
kf_status kf_make_folders(const char *path, kf_error *error);

/* The next three are in each system's attributes_*.c. The first two give a file or folder the owner, mode and
 * times of `model`. The third makes a symbolic link to where `model` leads, and fails as symlink does. */
kf_status kf_copy_file_attributes(int model, int descriptor, bool with_times, kf_error *error);
kf_status kf_copy_folder_attributes(const char *model, const char *path, kf_error *error);
int kf_make_link_like(const char *model, const char *path);

/* The next two replace `path` in one step. */
kf_status kf_copy_symbolic_link(const char *model, const char *path, kf_error *error);
kf_status kf_make_hard_link(const char *existing, const char *path, kf_error *error);

kf_status kf_rename_file(const char *from, const char *to, kf_error *error);

/* A file that is not there is no failure. */
kf_status kf_remove_file(const char *path, kf_error *error);

/* Writes into a part of a file that is still empty. Long runs of zeros become holes. */
kf_status kf_write_pieces(int descriptor, uint64_t offset, const kf_pieces *pieces, kf_error *error);

#define KF_STAGED_SUFFIX ".kernfit-part"

/* A file that is written beside its final place, and then renamed. Its name depends only on that place, so a
 * second run takes over what a killed one left. Start with only `path` set. */
typedef struct kf_staged_file {
    const char *path;
    bool is_temporary; /* it is written at `path` itself, for another program, and never committed */
    char *own_path;    /* NULL until it is stored */
    kf_source source;
    struct kf_staged_file *next;
} kf_staged_file;

/* A kf_store, whose `context` is the staged file. It replaces what was stored before. */
kf_status kf_staged_store(void *context, const kf_pieces *pieces, kf_range *stored, kf_error *error);

enum { KF_COMMIT_DURABLY = 1, KF_COMMIT_WITH_TIMES = 2 };

/* Gives it the owner, mode and extended attributes of `model`, unless that is NULL, and puts it in its place.
 */
kf_status kf_staged_commit(kf_staged_file *file, const kf_source *model, unsigned flags, kf_error *error);

/* Removes it, unless it was committed. */
void kf_staged_close(kf_staged_file *file);

/* The name that a file is staged under; NULL when memory runs out. */
char *kf_staged_path(const char *path);

#endif
