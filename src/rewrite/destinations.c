#include "rewrite/destinations.h"

#include "support/map.h"

#include <errno.h>
#include <string.h>

static const char *without_last_slashes(kf_pool *pool, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    return kf_pool_copy(pool, path, size);
}

/* A link stands for its target while that is in the same environment, or without one in the same folder. */
static const char *last_name_within(kf_pool *pool, const kf_named_path *own, const char *path) {
    const char *boundary = own->environment ? own->environment : kf_pool_folder(pool, path);
    while (kf_tree_stat_link(&kf_this_machine, path).kind == KF_NODE_LINK) {
        const char *next = kf_next_on_disk(pool, kf_place_in(own->tree, path));
        if (!next || !kf_belongs_to(pool, next, boundary))
            break;
        path = next;
    }
    return path;
}

static kf_named_path find_input(kf_pool *pool, const kf_rewrite_options *options, const char *path) {
    kf_named_path own = {.path = without_last_slashes(pool, path)};
    const kf_place place = kf_absolute_place(pool, own.path);
    const kf_node node = kf_tree_stat(place.tree, place.path);
    own.result = own.path;
    own.tree = own.output_tree = place.tree;
    own.is_folder = node.kind == KF_NODE_FOLDER;
    own.input = own.is_folder ? kf_target_on_disk(pool, place) : kf_name_on_disk(pool, place);
    if (node.problem || !own.input || !*path) {
        own.input = own.output = own.path;
        own.refusal = strerror(node.problem ? node.problem : ENOENT);
        return own;
    }
    own.environment = kf_environment_around(pool, place);
    if (node.kind == KF_NODE_SPECIAL)
        own.refusal = "it is no regular file";
    else if (!options->output && own.environment && !kf_is_within(own.input, own.environment) &&
             !(own.is_folder && kf_is_environment(&kf_this_machine, own.input)))
        own.refusal = kf_compose(
            pool,
            "a link leads out of its environment, to %s; name that path to change it for all who use it",
            own.input);
    else if (!own.is_folder)
        own.input = last_name_within(pool, &own, own.input);
    own.output = own.input;
    return own;
}

/* Folders on the way may be missing. Then the rest must be plain names, so that none leads back. */
static kf_status find_new_name(kf_pool *pool, kf_place place, const char **on_disk, kf_error *error) {
    if ((*on_disk = kf_name_on_disk(pool, place)))
        return KF_OK;
    const char *name = kf_file_name(place.path);
    const kf_place folder = {place.tree, without_last_slashes(pool, kf_pool_folder(pool, place.path))};
    const kf_node above = kf_tree_stat_link(folder.tree, folder.path);
    if (strcmp(name, "..") == 0 || above.kind != KF_NODE_ABSENT || strcmp(folder.path, place.path) == 0)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s", strerror(above.problem ? above.problem : ENOENT));
    KF_TRY(find_new_name(pool, folder, on_disk, error));
    if (strcmp(name, ".") != 0)
        *on_disk = kf_pool_join(pool, *on_disk, name);
    return KF_OK;
}

static const char *own_name(const kf_named_path *own) {
    const char *name = kf_file_name(own->path);
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ? kf_file_name(own->input) : name;
}

kf_status kf_find_output(kf_pool *pool, const kf_rewrite_options *options, kf_named_path *own,
                         kf_error *error) {
    own->result = without_last_slashes(pool, options->output);
    kf_place place = kf_absolute_place(pool, own->result);
    const bool goes_inside = options->paths.count > 1 || strcmp(own->result, options->output) != 0 ||
                             kf_tree_stat(place.tree, place.path).kind == KF_NODE_FOLDER;
    if (goes_inside) {
        own->result = kf_pool_join(pool, own->result, own_name(own));
        place.path = kf_pool_join(pool, place.path, own_name(own));
    }
    own->output_tree = place.tree;
    const kf_status status = find_new_name(pool, place, &own->output, error);
    if (status != KF_OK) {
        kf_error_prefix(error, "cannot write to %s", own->result);
        return status;
    }
    const kf_node there = kf_tree_stat_link(&kf_this_machine, own->output);
    if (there.kind == KF_NODE_FILE && !own->is_folder)
        own->replaced = goes_inside ? (kf_stamp){0} : kf_stamp_of(own->output);
    else if (there.kind >= KF_NODE_FILE)
        own->refusal = kf_compose(pool, "%s exists%s; remove it, or name another output", own->result,
                                  there.kind == KF_NODE_LINK ? " as a link" : "");
    return KF_OK;
}

kf_status kf_find_destinations(kf_pool *pool, const kf_rewrite_options *options, kf_named_paths *found,
                               kf_error *error) {
    kf_map outputs = {0};
    for (size_t i = 0; i < options->paths.count; i++) {
        kf_named_path own = find_input(pool, options, options->paths.items[i]);
        if (options->output && !own.refusal) {
            KF_TRY(kf_find_output(pool, options, &own, error));
            void **other = kf_map_at(pool, &outputs, own.output);
            if (*other)
                return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s and %s would both become %s",
                               (const char *)*other, own.path, own.result);
            *other = (void *)own.path;
        }
        KF_APPEND(pool, *found, own);
    }
    return KF_OK;
}
