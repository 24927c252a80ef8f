/* Every file, link and folder under the paths that a person names. */
#ifndef KF_REWRITE_TASKS_H
#define KF_REWRITE_TASKS_H

#include "rewrite/destinations.h"
#include "rewrite/installed_lists.h"

typedef struct kf_task {
    kf_named_path *destination;
    const kf_tree *tree;
    const char *path; /* on disk */
    const char *rest; /* of that path, below the named one: empty, or starting with a slash */
    kf_node node;
    const char *source; /* the file to read, which differs for a link that leads elsewhere; NULL for none */
    bool is_left_alone; /* such a link, which no installer made */
    bool is_cached;     /* it lies in an installer's cache, so it may be copied but not changed */
    bool is_script;     /* it may name the environment that it is copied out of */
    bool is_linked_to;  /* a symbolic link would break without it */
    bool is_new;        /* its result differs from it */
    struct kf_task *first_name, *next_name; /* of the same file; the first has no `first_name` */
    kf_stamp stamp;                         /* when it was read */
    kf_change change;                       /* its paths are as the person spelled them */
} kf_task;

typedef struct kf_tasks {
    kf_named_paths destinations;
    KF_ARRAY(kf_task) all;   /* a folder comes before what it holds */
    kf_words linked_folders; /* links to folders elsewhere, which are not followed */
    kf_words caches;
    kf_installed_lists lists;
} kf_tasks;

/* Fails when an output would reach an input. With `tidies`, it removes what killed runs left. */
kf_status kf_list_tasks(kf_pool *pool, const kf_rewrite_options *options, bool tidies, kf_tasks *tasks,
                        kf_error *error);

#endif
