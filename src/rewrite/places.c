#include "rewrite/places.h"

#include <string.h>

kf_place kf_absolute_place(kf_pool *pool, const char *path) {
    const kf_tree *machine = &kf_this_machine;
    if (!kf_is_absolute(path))
        path = kf_pool_join(pool, kf_tree_real_path(pool, machine, "."), path);
    kf_place place = kf_locate(pool, path);
    if (kf_is_root(place.tree))
        place.tree = kf_tree_of_folder(pool, kf_tree_real_path(pool, machine, place.tree->name));
    return place;
}

kf_place kf_place_in(const kf_tree *tree, const char *on_disk) {
    const char *path = on_disk + strlen(tree->name);
    return (kf_place){tree, *path ? path : "/"};
}

const char *kf_target_on_disk(kf_pool *pool, kf_place place) {
    return kf_tree_has(place.tree, place.path)
               ? kf_tree_shown(pool, place.tree, kf_tree_real_path(pool, place.tree, place.path))
               : NULL;
}

const char *kf_name_on_disk(kf_pool *pool, kf_place place) {
    const char *name = kf_file_name(place.path);
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return kf_target_on_disk(pool, place);
    const char *folder = kf_target_on_disk(pool, (kf_place){place.tree, kf_pool_folder(pool, place.path)});
    return folder ? kf_pool_join(pool, folder, name) : NULL;
}

const char *kf_link_text(kf_pool *pool, kf_place link) {
    char text[PATH_MAX];
    return link.tree->kind->read_link(link.tree, link.path, text) ? kf_compose(pool, "%s", text) : NULL;
}

const char *kf_next_on_disk(kf_pool *pool, kf_place link) {
    const char *text = kf_link_text(pool, link);
    if (!text)
        return kf_target_on_disk(pool, link);
    if (!kf_is_absolute(text))
        text = kf_pool_join(pool, kf_pool_folder(pool, link.path), text);
    return kf_name_on_disk(pool, (kf_place){link.tree, text});
}

bool kf_is_within(const char *path, const char *folder) {
    const size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/' || !*kf_file_name(folder));
}

bool kf_is_environment(const kf_tree *tree, const char *folder) {
    return kf_tree_has_match(tree, folder, "pyvenv.cfg") || kf_tree_has_match(tree, folder, "conda-meta");
}

bool kf_is_installer_cache(const char *folder) {
    const kf_tree *machine = &kf_this_machine;
    if (strcmp(kf_file_name(folder), "pkgs") == 0)
        return kf_tree_has_match(machine, folder, "urls.txt") ||
               kf_tree_has_match(machine, folder, "*/info/repodata_record.json");
    return kf_tree_has_match(machine, folder, "CACHEDIR.TAG") &&
           kf_tree_has_match(machine, folder, "archive-v*");
}

bool kf_belongs_to(kf_pool *pool, const char *path, const char *folder) {
    if (!kf_is_within(path, folder))
        return false;
    while (strlen(path = kf_pool_folder(pool, path)) > strlen(folder))
        if (kf_is_installer_cache(path))
            return false;
    return true;
}

const char *kf_environment_around(kf_pool *pool, kf_place place) {
    const char *site = NULL;
    for (const char *path = place.path; strchr(path, '/') && strcmp(kf_file_name(path), "..") != 0;) {
        const char *folder = kf_pool_folder(pool, path);
        if (strcmp(folder, path) == 0)
            break;
        if (kf_is_environment(place.tree, folder))
            return kf_target_on_disk(pool, (kf_place){place.tree, folder});
        if (!site && kf_list_matches("site-packages dist-packages", kf_file_name(folder)))
            site = kf_target_on_disk(pool, (kf_place){place.tree, folder});
        path = folder;
    }
    return site;
}
