/* Which tree a path that a person gave belongs to, and what a program that runs there is given. */
#ifndef KF_TREE_ROOTS_H
#define KF_TREE_ROOTS_H

#include "tree/tree.h"

typedef struct kf_place {
    const kf_tree *tree;
    const char *path;
} kf_place;

/* Where a program runs. Nothing that judges an environment reads this process's own variables. */
typedef struct kf_system {
    const kf_tree *tree;
    kf_words variables; /* "NAME=value" */
} kf_system;

/* A folder of this machine, taken as a root. */
const kf_tree *kf_tree_of_folder(kf_pool *pool, const char *folder);

/* Whether a folder of this machine holds a system of its own, as an unpacked image does. */
bool kf_holds_system(const char *folder);

/* The root that is `path` or lies above it, or else this machine. */
kf_place kf_locate(kf_pool *pool, const char *path);

/* This machine with this process's variables. */
kf_system kf_own_system(void);

/* A root gets none of `own`'s variables, since they speak of other files. */
kf_system kf_system_of(const kf_tree *tree, const kf_system *own);

/* NULL when it is not set. */
const char *kf_variable(const kf_system *system, const char *name);

#endif
