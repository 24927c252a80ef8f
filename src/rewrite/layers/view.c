#include "rewrite/layers/view.h"

#include <string.h>

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

enum { MOST_LINKS = 40 };

typedef struct search {
    kf_layer_view *view;
    bool makes_folders;
    int links;
} search;

static kf_view_node *child_of(const kf_view_node *folder, const char *name, size_t size) {
    kf_view_node *child = kf_map_get_bytes(&folder->children, name, size);
    return child && !child->is_deleted ? child : NULL;
}

static kf_view_node *add_child(kf_layer_view *view, kf_view_node *folder, const char *name, size_t size) {
    kf_view_node *child = kf_pool_allocate(&view->pool, sizeof *child);
    *child = (kf_view_node){folder, .name = kf_pool_copy(&view->pool, name, size)};
    return *kf_map_at_bytes(&view->pool, &folder->children, child->name, size) = child;
}

static bool is_symbolic_link(const kf_view_node *node) {
    return node && node->entry && node->entry->header.kind == KF_TAR_SYMBOLIC_LINK;
}

/* Goes along `path`, up to `end`. */
static kf_view_node *walk(search *along, kf_view_node *at, const char *path, const char *end) {
    at = *path == '/' ? &along->view->root : at;
    for (size_t size; at && (path += strspn(path, "/")) < end; path += size) {
        size = strcspn(path, "/");
        if (size <= 2 && strncmp(path, "..", size) == 0) {
            at = size == 2 && at->parent ? at->parent : at;
            continue;
        }
        kf_view_node *next = child_of(at, path, size);
        const char *target = is_symbolic_link(next) ? next->entry->header.link : NULL;
        if (target)
            next = along->links++ < MOST_LINKS ? walk(along, at, target, target + strlen(target)) : NULL;
        else if (along->makes_folders && (!next || next->entry))
            next = add_child(along->view, at, path, size);
        at = next;
    }
    return at;
}

kf_view_node *kf_view_find(kf_layer_view *view, kf_view_node *folder, const char *path) {
    return walk(&(search){.view = view}, folder, path, path + strlen(path));
}

/* The folder of a name in a layer, in which ".." counts by the text alone. `*name` becomes the last
 * component. */
static kf_view_node *folder_of(kf_layer_view *view, const char **name, bool makes_folders) {
    const char *path = kf_tidy_path((char *)kf_compose(&view->pool, "/%s", *name));
    *name = kf_file_name(path);
    return walk(&(search){view, .makes_folders = makes_folders}, &view->root, path, *name);
}

static kf_view_node *node_named(kf_layer_view *view, const char *name) {
    const kf_view_node *folder = folder_of(view, &name, false);
    return folder ? child_of(folder, name, strlen(name)) : NULL;
}

static bool is_whiteout(const kf_layer_entry *entry) {
    return strncmp(kf_file_name(entry->header.name), WHITEOUT, strlen(WHITEOUT)) == 0;
}

static void apply_whiteout(kf_layer_view *view, const char *name) {
    kf_view_node *folder = folder_of(view, &name, false);
    if (!folder || strncmp(name, WHITEOUT, strlen(WHITEOUT)) != 0)
        return;
    kf_view_node *child = child_of(folder, name + strlen(WHITEOUT), strlen(name) - strlen(WHITEOUT));
    if (strcmp(name, OPAQUE) == 0)
        folder->children = (kf_map){0};
    else if (child)
        child->is_deleted = true;
}

static void add_entry(kf_layer_view *view, kf_layer_entry *entry) {
    const char *name = entry->header.name;
    kf_view_node *folder = folder_of(view, &name, true);
    if (!folder || !*name)
        return;
    const kf_view_node *old = child_of(folder, name, strlen(name));
    if (entry->header.kind == KF_TAR_FOLDER && old && !old->entry)
        return;
    const kf_view_node *first =
        entry->header.kind == KF_TAR_HARD_LINK ? node_named(view, entry->header.link) : NULL;
    kf_view_node *node = add_child(view, folder, name, strlen(name));
    if (entry->header.kind == KF_TAR_FOLDER)
        return;
    /* A folder that is replaced has no entry, so the new one stands in for it. */
    if (old)
        entry->covers = old->entry ? old->entry : entry;
    node->entry = first && first->entry ? first->entry : entry;
    node->entry->is_linked_to |= node->entry != entry;
    KF_APPEND(&view->pool, view->nodes, node);
}

/* A whiteout deletes only from the layers below, wherever it stands in its own. */
void kf_view_add_layer(kf_layer_view *view, const kf_tar_layer *layer) {
    for (size_t i = 0; i < layer->entries.count; i++)
        if (is_whiteout(layer->entries.items[i]))
            apply_whiteout(view, layer->entries.items[i]->header.name);
    for (size_t i = 0; i < layer->entries.count; i++)
        if (!is_whiteout(layer->entries.items[i]))
            add_entry(view, layer->entries.items[i]);
}

bool kf_view_shows(const kf_view_node *node) {
    for (; node->parent; node = node->parent)
        if (child_of(node->parent, node->name, strlen(node->name)) != node)
            return false;
    return true;
}
