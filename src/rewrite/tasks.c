#include "rewrite/tasks.h"

#include "rewrite/relocation.h"

#include <string.h>

typedef struct lister {
    kf_pool *pool;
    const kf_rewrite_options *options;
    bool tidies;
    kf_tasks *tasks;
    kf_map inputs;   /* from each named path, on disk, to its first destination */
    kf_words caches; /* on disk */
    /* Where the walk is. */
    kf_named_path *destination;
    const kf_tree *tree;
    const char *environment; /* one that is being copied; may be NULL */
} lister;

static bool is_cached(const lister *walk, const char *path) {
    for (size_t i = 0; i < walk->caches.count; i++)
        if (kf_is_within(path, walk->caches.items[i]))
            return true;
    return false;
}

static void enter_folder(lister *walk, const char *path) {
    kf_named_path *own = walk->destination;
    if (!kf_is_root(walk->tree) && kf_holds_system(path))
        walk->tree = kf_tree_of_folder(walk->pool, path);
    /* In the copy of a whole root, every path stays right. */
    if (!walk->options->output || kf_is_within(walk->tree->name, own->input) ||
        !kf_is_environment(&kf_this_machine, path))
        return;
    walk->environment = path;
    const kf_relocation move = {kf_place_in(own->tree, own->input),
                                kf_place_in(own->output_tree, own->output)};
    kf_error cause;
    if (!own->refusal && kf_require_relocatable(&move, &cause) != KF_OK)
        own->refusal = kf_compose(walk->pool, "%s", cause.message);
}

static const char *spelled_below(kf_pool *pool, const char *base, const char *rest) {
    return *rest ? kf_pool_join(pool, base, rest + 1) : base;
}

static void add_task(lister *walk, const char *path, kf_node node) {
    kf_named_path *own = walk->destination;
    const char *rest = path + strlen(own->input);
    rest -= *rest && *rest != '/';
    if (!kf_is_within(path, walk->tree->name))
        walk->tree = own->tree;
    if (node.kind == KF_NODE_FOLDER)
        enter_folder(walk, path);
    kf_task task = {own, walk->tree, path, rest, node, .source = node.kind == KF_NODE_FILE ? path : NULL};
    task.is_script = task.source && walk->environment && kf_is_within(path, walk->environment) &&
                     kf_may_name_environment(path + strlen(walk->environment) + 1);
    task.change.path = spelled_below(walk->pool, own->path, rest);
    task.change.output = walk->options->dry_run ? NULL : spelled_below(walk->pool, own->result, rest);
    if (node.kind == KF_NODE_FOLDER && *rest && !kf_map_get(&walk->inputs, path) &&
        kf_is_installer_cache(path)) {
        KF_APPEND(walk->pool, walk->caches, path);
        KF_APPEND(walk->pool, walk->tasks->caches, task.change.path);
    }
    task.is_cached = *rest && is_cached(walk, path);
    KF_APPEND(walk->pool, walk->tasks->all, task);
    if (node.kind == KF_NODE_FILE || node.kind == KF_NODE_LINK)
        kf_lists_add(&walk->tasks->lists, walk->tree, path);
}

static bool visit(void *context, const char *path, kf_node node) {
    lister *walk = context;
    if (kf_is_staged(path)) {
        if (walk->tidies && node.kind != KF_NODE_FOLDER)
            kf_remove_if_abandoned(path);
        return false;
    }
    if (node.kind != KF_NODE_ABSENT)
        add_task(walk, kf_compose(walk->pool, "%s", path), node);
    return walk->options->output || !is_cached(walk, path);
}

/* Whether a path is, or lies in, one that was named. */
static bool is_named_or_below(const lister *walk, const char *path) {
    for (size_t size = strlen(path); size; size--)
        if ((!path[size] || path[size] == '/' || size == 1) && kf_map_get_bytes(&walk->inputs, path, size))
            return true;
    return false;
}

/* In place, a path that lies within another, as a link to a library does in `*.so*`, is covered by that one.
 */
static bool is_covered(const lister *walk, const kf_named_path *own) {
    const char *folder = kf_pool_folder(walk->pool, own->input);
    return !walk->options->output && !own->refusal &&
           (kf_map_get(&walk->inputs, own->input) != own ||
            (strcmp(folder, own->input) != 0 && is_named_or_below(walk, folder)));
}

static void add_tasks_of(lister *walk, kf_named_path *own) {
    walk->destination = own;
    walk->tree = own->tree;
    walk->environment = NULL;
    if (!kf_is_absolute(own->input) || (own->refusal && !walk->options->output)) {
        KF_APPEND(walk->pool, walk->tasks->all,
                  (kf_task){own, own->tree, own->input, "", .change.path = own->path});
        return;
    }
    kf_lists_add_above(&walk->tasks->lists, own->tree, own->input);
    add_task(walk, own->input, kf_tree_stat_link(&kf_this_machine, own->input));
    if (own->is_folder)
        kf_tree_walk(&kf_this_machine, own->input, visit, walk);
}

/* An installer's link into its cache stands for a file of the environment's own. Any other link that leads
 * elsewhere must stay one, since a program finds its files from where it really is. */
static void follow_link(const lister *walk, kf_task *task, kf_map *targets) {
    kf_pool *pool = walk->pool;
    const kf_named_path *own = task->destination;
    const kf_place link = kf_place_in(task->tree, task->path);
    const char *target = kf_target_on_disk(pool, link);
    const char *next = target ? kf_next_on_disk(pool, link) : NULL;
    if (!next || task->is_cached)
        return;
    kf_map_add(pool, targets, next);
    if (*task->rest && !is_cached(walk, next) &&
        (walk->options->output ? kf_is_within(next, own->input) : is_named_or_below(walk, next)))
        return;
    const kf_node_kind kind = kf_tree_stat(&kf_this_machine, target).kind;
    if (kind == KF_NODE_FOLDER)
        KF_APPEND(pool, walk->tasks->linked_folders, task->change.path);
    if (kind != KF_NODE_FILE)
        return;
    task->source = target;
    task->node.size = kf_tree_stat(&kf_this_machine, target).size;
    const bool is_copied = walk->options->output && !*task->rest;
    const bool is_installed = kf_lists_have(&walk->tasks->lists, task->path, NULL) &&
                              !(own->environment && kf_belongs_to(pool, next, own->environment));
    task->is_left_alone = !is_copied && !is_installed;
}

/* Hard links stay hard links, within one result. */
static void join_names(const lister *walk, kf_task *task, kf_map *files) {
    if (task->node.kind != KF_NODE_FILE || task->is_script || task->is_cached)
        return;
    void **last = kf_map_at_bytes(walk->pool, files, &task->node.identity, sizeof task->node.identity);
    kf_task *other = *last;
    *last = task;
    if (other && (!walk->options->output || other->destination == task->destination)) {
        other->next_name = task;
        task->first_name = other->first_name ? other->first_name : other;
    }
}

/* Files and folders are compared, not their paths, so no link or second mount hides an input. */
static kf_status refuse_overlaps(const lister *walk, kf_error *error) {
    kf_pool *pool = walk->pool;
    const kf_tasks *tasks = walk->tasks;
    kf_map touched = {0};
    for (size_t i = 0; i < tasks->destinations.count; i++) {
        kf_named_path *own = &tasks->destinations.items[i];
        for (const char *path = own->output, *below = "";
             own->output != own->input && strcmp(path, below) != 0;
             below = path, path = kf_pool_folder(pool, path)) {
            kf_node *node = kf_pool_allocate(pool, sizeof *node);
            *node = kf_tree_stat(&kf_this_machine, path);
            if (!node->problem && kf_is_absolute(path))
                *kf_map_at_bytes(pool, &touched, &node->identity, sizeof node->identity) = own;
        }
    }
    for (size_t i = 0; i < tasks->all.count; i++) {
        const kf_task *task = &tasks->all.items[i];
        const kf_node node = task->source && task->source != task->path
                                 ? kf_tree_stat(&kf_this_machine, task->source)
                                 : task->node;
        const kf_named_path *own = kf_map_get_bytes(&touched, &node.identity, sizeof node.identity);
        if (own)
            return KF_FAIL(error, KF_ERROR_ARGUMENT,
                           "the output %s overlaps the input %s; name another place, or use --in-place",
                           own->result, task->destination->path);
    }
    return KF_OK;
}

kf_status kf_list_tasks(kf_pool *pool, const kf_rewrite_options *options, bool tidies, kf_tasks *tasks,
                        kf_error *error) {
    lister walk = {pool, options, .tidies = tidies, .tasks = tasks};
    KF_TRY(kf_find_destinations(pool, options, &tasks->destinations, error));
    kf_named_path *const named = tasks->destinations.items;
    for (size_t i = tasks->destinations.count; i--;)
        if (!named[i].refusal)
            *kf_map_at(pool, &walk.inputs, named[i].input) = &named[i];
    for (size_t i = 0; i < tasks->destinations.count; i++)
        if (!is_covered(&walk, &named[i]))
            add_tasks_of(&walk, &named[i]);
    kf_map targets = {0};
    kf_map files = {0};
    for (size_t i = 0; i < tasks->all.count; i++) {
        if (tasks->all.items[i].node.kind == KF_NODE_LINK)
            follow_link(&walk, &tasks->all.items[i], &targets);
        join_names(&walk, &tasks->all.items[i], &files);
    }
    for (size_t i = 0; i < tasks->all.count; i++)
        tasks->all.items[i].is_linked_to = kf_map_get(&targets, tasks->all.items[i].path);
    return options->output ? refuse_overlaps(&walk, error) : KF_OK;
}
