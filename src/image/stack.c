#include "image/stack.h"

#include "base/limits.h"
#include "support/map.h"

#include <errno.h>
#include <string.h>

#define WHITEOUT ".wh."
#define OPAQUE_FOLDER ".wh..wh..opq"

enum { MOST_LINKS = 255, TIME_BITS = 40 };

typedef struct node {
    const char *name;
    const kf_entry *entry, *file; /* both NULL for a folder; the second also for a hard link to nothing */
    struct node *parent, *first_child, *last_child, *next;
    size_t path_size;
    int height; /* of the last layer that made it, or anything in it */
    int swept;  /* the last layer whose whiteout has emptied it */
    bool is_gone;
} node;

struct kf_stack {
    kf_tree tree;
    kf_pool *pool;
    kf_entry_opener *open;
    node root;
    kf_map nodes; /* by the address of the parent, and then the name */
    size_t node_count;
    int height;
};

kf_status kf_layer_add(kf_layer *layer, const kf_member *member, kf_entry **entry, kf_error *error) {
    const char *name = kf_member_name(member->name);
    const char *link = member->symbolic_link ? member->symbolic_link
                       : member->data        ? NULL
                                             : member->hard_link;
    KF_TRY(kf_require_short_name(name, error));
    KF_TRY(kf_require_short_name(link ? link : "", error));
    layer->name_bytes += sizeof **entry + strlen(name) + (link ? strlen(link) : 0);
    if (layer->name_bytes > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "the names in a layer are past the limit for one table");
    kf_entry *added = kf_pool_allocate(&layer->pool, sizeof *added);
    *added = (kf_entry){kf_pool_string(&layer->pool, name),
                        kf_pool_string(&layer->pool, link),
                        member->is_folder       ? KF_NODE_FOLDER
                        : member->symbolic_link ? KF_NODE_LINK
                        : member->data || link  ? KF_NODE_FILE
                                                : KF_NODE_SPECIAL,
                        link && !member->symbolic_link,
                        member->is_executable,
                        member->is_sparse,
                        member->size,
                        member->offset,
                        member->written,
                        .layer = layer};
    KF_APPEND(&layer->pool, layer->entries, added);
    if (entry)
        *entry = added;
    return KF_OK;
}

typedef struct key {
    const node *parent;
    char name[KF_MAX_MEMBER_NAME + 1];
} key;

static size_t make_key(key *out, const node *parent, const char *name, size_t size) {
    out->parent = parent;
    size = KF_MIN(size, KF_MAX_MEMBER_NAME);
    memcpy(out->name, name, size);
    return offsetof(key, name) + size;
}

static node *child_of(const kf_stack *stack, const node *parent, const char *name, size_t size) {
    key wanted;
    node *found =
        parent ? kf_map_get_bytes(&stack->nodes, &wanted, make_key(&wanted, parent, name, size)) : NULL;
    return found && !found->is_gone ? found : NULL;
}

/* It takes the place of whatever has that name, with all that is in it. */
static node *add_child(kf_stack *stack, node *parent, const char *name, size_t size) {
    key made;
    const size_t key_size = make_key(&made, parent, name, size);
    const char *kept = kf_pool_copy(stack->pool, (const char *)&made, key_size);
    void **slot = kf_map_at_bytes(stack->pool, &stack->nodes, kept, key_size);
    if (*slot)
        ((node *)*slot)->is_gone = true;
    node *child = *slot = kf_pool_allocate(stack->pool, sizeof *child);
    *child = (node){kept + offsetof(key, name), .parent = parent, .path_size = parent->path_size + 1 + size};
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    stack->node_count++;
    return parent->last_child = child;
}

/* A place that need not exist yet: a node, and the names that lead on from it. */
typedef struct way {
    node *reached;
    char rest[PATH_MAX];
    int links;
} way;

/* Links are followed inside the tree, and names that lead nowhere are taken as they are spelled. */
static bool go_along(kf_stack *stack, way *to, const char *path, size_t path_size) {
    const char *end = path + path_size;
    for (size_t size; (path += strspn(path, "/")) < end; path += size) {
        size = strcspn(path, "/");
        const bool is_dots = size <= 2 && strncmp(path, "..", size) == 0;
        const size_t used = strlen(to->rest);
        node *child = is_dots || used ? NULL : child_of(stack, to->reached, path, size);
        if (is_dots && size == 2 && used) {
            *strrchr(to->rest, '/') = '\0';
        } else if (is_dots) {
            to->reached = size == 2 && to->reached->parent ? to->reached->parent : to->reached;
        } else if (child && child->file && child->file->kind == KF_NODE_LINK) {
            to->reached = *child->file->link == '/' ? &stack->root : to->reached;
            if (++to->links > MOST_LINKS ||
                !go_along(stack, to, child->file->link, strlen(child->file->link)))
                return false;
        } else if (child && !child->entry) {
            to->reached = child;
        } else if (snprintf(to->rest + used, PATH_MAX - used, "/%.*s", (int)size, path) >=
                   (int)(PATH_MAX - used)) {
            return false;
        }
    }
    return true;
}

/* Finds the folder that holds `name`, and gives its last component. NULL when links lead on and on. */
static const char *find_folder(kf_stack *stack, const char *name, char tidy[PATH_MAX + 2], way *to) {
    snprintf(tidy, PATH_MAX + 2, "/%s", name);
    const char *last = kf_file_name(kf_tidy_path(tidy));
    to->reached = &stack->root;
    *to->rest = '\0';
    to->links = 0;
    return go_along(stack, to, tidy, (size_t)(last - tidy)) ? last : NULL;
}

/* A whiteout removes only what lower layers made. */
static void sweep(const kf_stack *stack, node *folder) {
    if (folder->swept == stack->height)
        return;
    folder->swept = stack->height;
    node **place = &folder->first_child;
    folder->last_child = NULL;
    for (node *child = *place; child; child = child->next) {
        child->is_gone |= child->height < stack->height;
        if (child->is_gone)
            continue;
        sweep(stack, child);
        *place = folder->last_child = child;
        place = &child->next;
    }
    *place = NULL;
}

static void white_out(const kf_stack *stack, node *folder, const char *marker) {
    const char *name = marker + strlen(WHITEOUT);
    const bool is_opaque = strcmp(marker, OPAQUE_FOLDER) == 0;
    node *hidden = is_opaque ? folder : child_of(stack, folder, name, strlen(name));
    if (hidden && (is_opaque || hidden->height == stack->height))
        sweep(stack, hidden);
    else if (hidden)
        hidden->is_gone = true;
}

static const kf_entry *file_of(kf_stack *stack, const kf_entry *entry) {
    if (!entry->is_hard_link)
        return entry;
    char tidy[PATH_MAX + 2];
    way to;
    const char *last = find_folder(stack, entry->link, tidy, &to);
    const node *target = last && !*to.rest ? child_of(stack, to.reached, last, strlen(last)) : NULL;
    return target ? target->file : NULL;
}

static kf_status apply(kf_stack *stack, const kf_entry *entry, kf_error *error) {
    char tidy[PATH_MAX + 2];
    way to;
    const char *last = find_folder(stack, entry->name, tidy, &to);
    if (!last || to.reached->path_size + strlen(to.rest) + strlen(last) > KF_MAX_MEMBER_NAME)
        return KF_DAMAGED(error, "the links on the way to %s lead in a circle, or too far", entry->name);
    const bool is_whiteout = strncmp(last, WHITEOUT, strlen(WHITEOUT)) == 0;
    if (is_whiteout && !*to.rest)
        white_out(stack, to.reached, last);
    if (is_whiteout || !*last)
        return KF_OK;
    for (const char *name = to.rest; *name; name += 1 + strcspn(name + 1, "/"))
        to.reached = add_child(stack, to.reached, name + 1, strcspn(name + 1, "/"));
    const kf_entry *file = file_of(stack, entry);
    node *made = child_of(stack, to.reached, last, strlen(last));
    if (!made || made->entry || entry->kind != KF_NODE_FOLDER)
        made = add_child(stack, to.reached, last, strlen(last));
    made->entry = entry->kind == KF_NODE_FOLDER ? NULL : entry;
    made->file = made->entry ? file : NULL;
    for (; made && made->height < stack->height; made = made->parent)
        made->height = stack->height;
    return KF_OK;
}

kf_status kf_stack_add(kf_stack *stack, const kf_layer *layer, kf_error *error) {
    stack->height++;
    for (size_t i = 0; i < layer->entries.count; i++) {
        KF_TRY(apply(stack, layer->entries.items[i], error));
        if (stack->node_count > KF_MAX_IMAGE_FILES)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d files",
                           KF_MAX_IMAGE_FILES);
    }
    return KF_OK;
}

static const node *node_at(const kf_tree *tree, const char *path) {
    const kf_stack *stack = (const kf_stack *)tree;
    const node *at = &stack->root;
    for (size_t size; at && *(path += strspn(path, "/")); path += size)
        at = child_of(stack, at, path, size = strcspn(path, "/"));
    return at;
}

static kf_node stat_node(const kf_tree *tree, const char *path, bool follows) {
    (void)follows;
    const node *at = node_at(tree, path);
    if (!at || (at->entry && !at->file))
        return kf_node_of_problem(at ? EIO : ENOENT);
    const kf_identity identity = {UINT64_MAX - tree->serial, at->file ? (uintptr_t)at->file : (uintptr_t)at};
    if (!at->file)
        return (kf_node){KF_NODE_FOLDER, .identity = identity};
    return (kf_node){at->file->kind,
                     0,
                     identity,
                     at->file->size,
                     ((int64_t)at->height << TIME_BITS) + at->file->written % ((int64_t)1 << TIME_BITS),
                     at->file->is_executable};
}

const kf_entry *kf_stack_file(kf_node found) {
    const bool has_file = !found.problem && found.kind != KF_NODE_FOLDER;
    return has_file ? (const kf_entry *)(uintptr_t)found.identity.inode
                    : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static bool read_link(const kf_tree *tree, const char *path, char target[PATH_MAX]) {
    const node *at = node_at(tree, path);
    return at && at->file && at->file->link && snprintf(target, PATH_MAX, "%s", at->file->link) > 0;
}

static int list_children(const kf_tree *tree, const char *folder, kf_pool *pool, kf_words *names) {
    const node *at = node_at(tree, folder);
    if (!at || at->entry)
        return at ? ENOTDIR : ENOENT;
    for (const node *child = at->first_child; child; child = child->next)
        if (!child->is_gone)
            KF_APPEND(pool, *names, child->name);
    return 0;
}

static kf_status open_file(const kf_tree *tree, const char *path, kf_source *source, kf_error *error) {
    const node *at = node_at(tree, path);
    *source = (kf_source){.descriptor = -1};
    if (!at || !at->file || at->file->kind != KF_NODE_FILE)
        return KF_FAIL(error, KF_ERROR_IO, "%s", at ? "it is not a regular file" : strerror(ENOENT));
    return ((const kf_stack *)tree)->open(at->file, source, error);
}

kf_stack *kf_stack_new(kf_pool *pool, const char *name, kf_entry_opener *open) {
    static const kf_tree_kind stacked = {stat_node, read_link, list_children, open_file};
    kf_stack *stack = kf_pool_allocate(pool, sizeof *stack);
    *stack = (kf_stack){kf_tree_new(&stacked, kf_pool_string(pool, name)), pool, .open = open};
    return stack;
}

const kf_tree *kf_stack_tree(const kf_stack *stack) {
    return &stack->tree;
}

static void list_below(kf_pool *pool, const node *folder, const char *path, kf_stacked_list *all) {
    for (const node *child = folder->first_child; child; child = child->next) {
        if (child->is_gone)
            continue;
        const char *own = kf_pool_join(pool, path, child->name);
        if (child->file)
            KF_APPEND(pool, *all, (kf_stacked){own, child->entry, child->file});
        list_below(pool, child, own, all);
    }
}

kf_stacked_list kf_stack_list(kf_pool *pool, const kf_stack *stack) {
    kf_stacked_list all = {0};
    list_below(pool, &stack->root, "", &all);
    return all;
}
