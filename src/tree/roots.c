#include "tree/roots.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

bool kf_holds_system(const char *folder) {
    static const char *const signs[] = {"etc/os-release", "usr/lib/os-release", "etc/ld.so.cache",
                                        "etc/ld.so.conf"};
    kf_pool scratch = {0};
    const kf_tree *tree = kf_tree_of_folder(&scratch, folder);
    bool has_sign = false;
    /* Some systems keep a copy of /etc in /usr, which is no root. */
    const bool may_be_root = kf_tree_has(tree, "etc") && strcmp(kf_file_name(folder), "usr") != 0;
    for (size_t i = 0; may_be_root && i < KF_COUNT(signs) && !has_sign; i++)
        has_sign = kf_tree_stat_link(tree, signs[i]).kind >= KF_NODE_FILE;
    kf_pool_free(&scratch);
    return has_sign && !kf_is_same_file(kf_tree_stat(&kf_this_machine, folder).identity,
                                        kf_tree_stat(&kf_this_machine, "/").identity);
}

/* The path is taken as it is spelled, since a link on the way may be one of the root's own. */
static kf_place locate_along(kf_pool *pool, const char *path) {
    for (const char *end = path + strspn(path, "/"); *end; end += strspn(end, "/")) {
        end += strcspn(end, "/");
        const char *folder = kf_pool_copy(pool, path, (size_t)(end - path));
        /* A drive is this machine's own, even where Wine shows a whole Linux there. */
        const bool is_drive = KF_ON_WINDOWS && end[-1] == ':';
        if (!is_drive && !strstr(end, "/..") && kf_holds_system(folder))
            return (kf_place){kf_tree_of_folder(pool, folder), *end ? end : "/"};
    }
    return (kf_place){&kf_this_machine, path};
}

kf_place kf_locate(kf_pool *pool, const char *path) {
    kf_place place = locate_along(pool, path);
    const char *real = kf_is_root(place.tree) ? path : kf_tree_real_path(pool, &kf_this_machine, path);
    if (strcmp(real, path) != 0)
        place = locate_along(pool, real);
    return kf_is_root(place.tree) ? place : (kf_place){&kf_this_machine, path};
}

kf_system kf_own_system(void) {
    kf_system own = {&kf_this_machine, {.items = (const char **)environ}};
    while (environ[own.variables.count])
        own.variables.capacity = ++own.variables.count;
    return own;
}

kf_system kf_system_of(const kf_tree *tree, const kf_system *own) {
    return kf_is_root(tree) ? (kf_system){.tree = tree} : *own;
}

const char *kf_variable(const kf_system *system, const char *name) {
    const size_t size = strlen(name);
    for (size_t i = 0; i < system->variables.count; i++) {
        const char *each = system->variables.items[i];
        if ((KF_ON_WINDOWS ? strncasecmp : strncmp)(each, name, size) == 0 && each[size] == '=')
            return each + size + 1;
    }
    return NULL;
}
