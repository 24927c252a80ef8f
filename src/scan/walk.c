#include "scan/walk.h"

#include "image/store.h"

#include <string.h>

/* Remembers a file or folder. When it is met again, its name in `found`, which may be NULL, becomes an alias.
 */
static bool is_new(kf_walk *walk, const kf_found *found, kf_identity identity) {
    const char *first = kf_map_get_bytes(&walk->seen, &identity, sizeof identity);
    if (!first)
        *kf_map_at_bytes(&walk->pool, &walk->seen,
                         kf_pool_copy(&walk->pool, (char *)&identity, sizeof identity), sizeof identity) =
            (void *)(found ? found->path : "");
    else if (found && *first && walk->inputs->include.count)
        KF_APPEND(&walk->pool, walk->aliases,
                  (kf_alias){first, found->path, found->filtered_from, found->input});
    return !first;
}

/* Says whether it is a folder to go into. */
static bool take(kf_walk *walk, kf_found found, kf_node node) {
    found.problem = node.problem;
    if (node.kind == KF_NODE_LINK) {
        KF_APPEND(&walk->pool, walk->links, found);
        return false;
    }
    if (!node.problem && !is_new(walk, &found, node.identity))
        return false;
    found.is_image =
        node.kind == KF_NODE_FOLDER && !kf_is_root(found.place.tree) && kf_is_image_folder(found.path);
    if (found.is_image || (node.kind != KF_NODE_FOLDER && (node.kind != KF_NODE_SPECIAL || found.named)))
        KF_APPEND(&walk->pool, walk->files, found);
    return node.kind == KF_NODE_FOLDER && !found.is_image;
}

static bool is_excluded(const kf_walk *walk, const kf_found *found) {
    return kf_path_matches(&walk->inputs->exclude, found->path + found->filtered_from);
}

typedef struct descent {
    kf_walk *walk;
    const kf_found *folder;
} descent;

static bool take_child(void *context, const char *path, kf_node node) {
    const descent *into = context;
    kf_pool *pool = &into->walk->pool;
    kf_found child = *into->folder;
    const char *below = path + strlen(child.place.path);
    const bool is_shown_as_it_is = child.path == child.place.path;
    child.named = child.named && !*below;
    child.place.path = kf_pool_copy(pool, path, strlen(path));
    child.path =
        is_shown_as_it_is ? child.place.path : kf_pool_join(pool, child.path, below + (*below == '/'));
    return !is_excluded(into->walk, &child) && take(into->walk, child, node);
}

static void take_all(kf_walk *walk, kf_found found, kf_node node) {
    if (take(walk, found, node))
        kf_tree_walk(found.place.tree, found.place.path, take_child, &(descent){walk, &found});
}

/* A link to a folder above an input is a loop, and would also bring in everything beside that input. */
static void mark_parents_as_met(kf_walk *walk, kf_place input) {
    const char *path = kf_tree_real_path(&walk->pool, input.tree, input.path);
    while (strchr(path, '/') && *kf_file_name(path)) {
        path = kf_pool_folder(&walk->pool, path);
        is_new(walk, NULL, kf_tree_stat(input.tree, path).identity);
    }
}

static void take_input(kf_walk *walk, size_t input) {
    const char *path = walk->inputs->paths.items[input];
    kf_found found = {path,
                      (size_t)(kf_file_name(path) - path),
                      input,
                      true,
                      0,
                      {&kf_this_machine, path},
                      kf_is_image_reference(path)};
    if (found.is_image || strcmp(path, "-") == 0) {
        KF_APPEND(&walk->pool, walk->files, found);
        return;
    }
    found.place = kf_locate(&walk->pool, path);
    const kf_node node = kf_tree_stat(found.place.tree, found.place.path);
    /* Patterns see a file's whole path, and in a folder what lies below it. */
    if (!node.problem)
        found.filtered_from = node.kind == KF_NODE_FOLDER ? strlen(path) : 0;
    take_all(walk, found, node);
}

/* Images often lack a package's caches and headers, so only a missing library is an error. Paths outside the
 * packages' folder are exempt, because `pip install --target` records them wrongly. */
static void take_listed(kf_walk *walk, const kf_tree *tree, const char *path) {
    const kf_found found = {path, .input = walk->inputs->paths.count, .place = {tree, path}};
    const kf_node node = kf_tree_stat_link(tree, path);
    const bool must_exist = kf_is_named_as_binary(path) && !strstr(path, "/../");
    if ((must_exist || node.kind != KF_NODE_ABSENT) && !is_excluded(walk, &found))
        take_all(walk, found, node);
}

kf_place kf_walk_locate(kf_walk *walk, const kf_found *found) {
    if (kf_is_root(found->place.tree))
        return found->place;
    const char *folder = kf_pool_folder(&walk->pool, found->place.path);
    if (!walk->last_folder || strcmp(folder, walk->last_folder) != 0)
        walk->place_of_last_folder = kf_locate(&walk->pool, walk->last_folder = folder);
    const kf_place above = walk->place_of_last_folder;
    return kf_is_root(above.tree) ? (kf_place){above.tree, kf_pool_join(&walk->pool, above.path,
                                                                        kf_file_name(found->place.path))}
                                  : found->place;
}

/* A link to nothing is passed over, but one that cannot be followed may hide a library. */
static void follow_link(kf_walk *walk, kf_found link) {
    link.place = kf_walk_locate(walk, &link);
    const kf_node node = kf_tree_stat(link.place.tree, link.place.path);
    if (node.kind != KF_NODE_ABSENT)
        take_all(walk, link, node);
}

static void choose_included_name(kf_walk *walk, kf_found *file) {
    if (kf_name_is_wanted(walk->inputs, file->path + file->filtered_from))
        return;
    const kf_alias other = kf_aliases_find_wanted(&walk->pool, &walk->aliases, walk->inputs, file->path);
    if (other.name) {
        file->path = other.name;
        file->filtered_from = other.filtered_from;
        file->input = other.input;
    }
}

void kf_walk_inputs(const kf_inputs *inputs, kf_walk *walk) {
    *walk = (kf_walk){.inputs = inputs};
    for (size_t i = 0; i < inputs->paths.count; i++)
        take_input(walk, i);
    for (size_t i = 0; i < inputs->listed.paths.count; i++)
        take_listed(walk, inputs->listed.tree, inputs->listed.paths.items[i]);
    for (size_t i = 0; walk->links.count && i < inputs->paths.count; i++)
        mark_parents_as_met(walk, kf_locate(&walk->pool, inputs->paths.items[i]));
    for (size_t i = 0; i < walk->links.count; i++)
        follow_link(walk, walk->links.items[i]);
    kf_aliases_sort(&walk->aliases);
    for (size_t i = 0; walk->aliases.count && i < walk->files.count; i++)
        choose_included_name(walk, &walk->files.items[i]);
}

void kf_walk_add(kf_walk *walk, kf_place place, size_t input) {
    const kf_found found = {kf_tree_shown(&walk->pool, place.tree, place.path), .input = input,
                            .place = place};
    take(walk, found, kf_tree_stat(place.tree, place.path));
}
