/* The tree that an image's layers make. Each layer is listed on its own, in any order and on any thread.
 * They are then stacked as a runtime unpacks them, with whiteouts, and with names that lead through links. */
#ifndef KF_IMAGE_STACK_H
#define KF_IMAGE_STACK_H

#include "archive/member.h"
#include "tree/tree.h"

typedef struct kf_layer kf_layer;

typedef struct kf_entry {
    const char *name; /* as it is stored, without "/" and "./" before it */
    const char *link; /* the target of a symbolic or a hard link; else NULL */
    kf_node_kind kind;
    bool is_hard_link, is_executable, is_sparse;
    uint64_t size, offset; /* see kf_member */
    int64_t written;
    kf_layer *layer;
    void *note; /* the caller's */
} kf_entry;

/* All zeros is an empty one. Free its pool. */
struct kf_layer {
    kf_pool pool;
    KF_ARRAY(kf_entry *) entries;
    size_t name_bytes;
    void *note; /* the caller's */
};

/* `entry` may be NULL. */
kf_status kf_layer_add(kf_layer *layer, const kf_member *member, kf_entry **entry, kf_error *error);

typedef struct kf_stack kf_stack;

typedef kf_status kf_entry_opener(const kf_entry *file, kf_source *source, kf_error *error);

/* An empty tree. `open` may be NULL if no file will be opened. */
kf_stack *kf_stack_new(kf_pool *pool, const char *name, kf_entry_opener *open);

/* Puts a layer, which must outlive the stack, on top. */
kf_status kf_stack_add(kf_stack *stack, const kf_layer *layer, kf_error *error);

const kf_tree *kf_stack_tree(const kf_stack *stack);

/* What holds the contents of a node of a stack's tree. NULL for a folder, and for nothing. */
const kf_entry *kf_stack_file(kf_node found);

/* A name in the finished tree that is no folder. */
typedef struct kf_stacked {
    const char *path;      /* without the slash before it */
    const kf_entry *entry; /* that made the name */
    const kf_entry *file;  /* that holds its contents: another one for a hard link */
} kf_stacked;

typedef KF_ARRAY(kf_stacked) kf_stacked_list;

/* All such names, in the order in which they were made within each folder. */
kf_stacked_list kf_stack_list(kf_pool *pool, const kf_stack *stack);

#endif
