/* Files inside one root: this machine, or a folder that stands for another system. A path in a tree is what a
 * program that runs there would use, so an absolute path or link starts at the tree's root, and none leads
 * out of it. Any thread may ask a tree. */
#ifndef KF_TREE_TREE_H
#define KF_TREE_TREE_H

#include "formats/reader.h"
#include "support/pool.h"

#include <jansson.h>
#include <limits.h>

typedef enum kf_node_kind {
    KF_NODE_ABSENT,
    KF_NODE_UNREADABLE, /* it cannot be told whether it is there */
    KF_NODE_FILE,
    KF_NODE_FOLDER,
    KF_NODE_LINK,
    KF_NODE_SPECIAL, /* a pipe, a device, or a folder such as /proc that holds no real files */
} kf_node_kind;

/* The same for all names of one file. */
typedef struct kf_identity {
    uint64_t device, inode;
} kf_identity;

typedef struct kf_node {
    kf_node_kind kind;
    int problem; /* an errno value, for the first two kinds */
    kf_identity identity;
    uint64_t size;
    int64_t changed; /* a file that was installed later has a larger value */
    bool is_executable;
} kf_node;

typedef struct kf_tree kf_tree;

/* What a kind of tree provides. In a root, it gets absolute paths with no link before their last component.
 */
typedef struct kf_tree_kind {
    kf_node (*stat)(const kf_tree *tree, const char *path, bool follows);
    bool (*read_link)(const kf_tree *tree, const char *path, char target[PATH_MAX]);
    int (*list)(const kf_tree *tree, const char *folder, kf_pool *pool, kf_words *names); /* gives errno */
    kf_status (*open)(const kf_tree *tree, const char *path, kf_source *source, kf_error *error);
} kf_tree_kind;

struct kf_tree {
    const kf_tree_kind *kind;
    const char *name;                     /* of its root, as the person gave it; empty for this machine */
    unsigned serial;                      /* no other tree has the same; 0 for this machine */
    const struct kf_container *container; /* that an image's tree belongs to; else NULL */
};

extern const kf_tree kf_this_machine;

kf_tree kf_tree_new(const kf_tree_kind *kind, const char *name);

/* For an errno value. */
kf_node kf_node_of_problem(int problem);

static inline bool kf_is_root(const kf_tree *tree) {
    return tree->serial != 0;
}

static inline bool kf_is_same_file(kf_identity a, kf_identity b) {
    return a.device == b.device && a.inode == b.inode;
}

/* The first follows a link at the end of the path, and the second describes it. */
kf_node kf_tree_stat(const kf_tree *tree, const char *path);
kf_node kf_tree_stat_link(const kf_tree *tree, const char *path);

static inline bool kf_tree_has(const kf_tree *tree, const char *path) {
    return kf_tree_stat(tree, path).kind >= KF_NODE_FILE;
}

/* Close the source with kf_source_close. */
kf_status kf_tree_open(const kf_tree *tree, const char *path, kf_source *source, kf_error *error);

/* The names in a folder, sorted. Gives 0, or an errno value. */
int kf_tree_list(kf_pool *pool, const kf_tree *tree, const char *folder, kf_words *names);

/* The absolute path without links; `path` itself when there is no such file. */
const char *kf_tree_real_path(kf_pool *pool, const kf_tree *tree, const char *path);

/* The path as this machine would name the file, for a report. */
const char *kf_tree_shown(kf_pool *pool, const kf_tree *tree, const char *path);

/* The paths below `folder` that match `pattern`, sorted. Its components may hold * and ?, which pass over
 * hidden names. */
kf_words kf_tree_glob(kf_pool *pool, const kf_tree *tree, const char *folder, const char *pattern);
bool kf_tree_has_match(const kf_tree *tree, const char *folder, const char *pattern);

/* The first `most` bytes of a file as text, in which each NUL becomes a newline. A file that is absent gives
 * "", and one that is there but cannot be read gives NULL. `error` may be NULL. */
const char *kf_tree_read(kf_pool *pool, const kf_tree *tree, const char *path, size_t most, kf_error *error);

/* The same, where a file that cannot be read is as good as none. */
const char *kf_tree_peek(kf_pool *pool, const kf_tree *tree, const char *path, size_t most);

/* `*root` is NULL after a failure, whose message names the line but not the file. */
kf_status kf_json_read_range(kf_range range, json_t **root, kf_error *error);
kf_status kf_tree_read_json(const kf_tree *tree, const char *path, json_t **root, kf_error *error);

/* Sees a file, a link or a folder, and says whether to go into the last. `path` lasts only for the call. A
 * folder that cannot be listed is seen again, as unreadable. */
typedef bool kf_visitor(void *context, const char *path, kf_node node);

/* Visits all that lies below `folder`, in the order of names, a folder before its contents. It follows no
 * link. */
void kf_tree_walk(const kf_tree *tree, const char *folder, kf_visitor *visit, void *context);

#endif
