/* The dependencies of a pyproject.toml that has no lock yet, with the indexes that it gives uv. */
#include "packages/locks/readers.h"

#include <string.h>

static void require_all(kf_lock *lock, const json_t *lines) {
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        lock->is_incomplete |= !json_is_string(line);
        kf_lock_require(lock, kf_text_of(line), kf_chosen_extras(lock));
    }
}

static void require_chosen(kf_lock *lock, json_t *lists, const char *by_default) {
    const char *name;
    json_t *lines;
    json_object_foreach (lists, name, lines) {
        if (strcmp(name, by_default) == 0 || kf_lock_offers_extra(lock, name))
            require_all(lock, lines);
    }
}

static void take_source(kf_lock *lock, kf_locked *package, const json_t *source, const kf_map *indexes) {
    const char *extra = kf_text_in(source, json_object_get(source, "group") ? "group" : "extra");
    if ((*extra && !kf_lock_offers_extra(lock, extra)) ||
        !kf_lock_marker_holds(lock, kf_text_in(source, "marker"), kf_chosen_extras(lock)))
        return;
    package->index = kf_map_get(indexes, kf_text_in(source, "index"));
    if (!package->index)
        kf_lock_take_address(lock, package, kf_text_in(source, "url"));
}

static void take_indexes(kf_lock *lock, const json_t *uv) {
    const json_t *listed = json_object_get(uv, "index");
    kf_map indexes = {0};
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *index = json_array_get(listed, i);
        const char *url = kf_pool_string(lock->pool, kf_text_in(index, "url"));
        if (*kf_text_in(index, "name"))
            *kf_map_at(lock->pool, &indexes, kf_text_in(index, "name")) = (void *)url;
        /* uv takes a package from the first index that has it. */
        if (!json_is_true(json_object_get(index, "explicit")) && !lock->index)
            lock->index = url;
    }
    const char *name;
    json_t *sources;
    json_object_foreach (json_object_get(uv, "sources"), name, sources) {
        kf_locked *package = kf_locked_named(lock, name);
        for (size_t i = 0; package && i < (json_is_array(sources) ? json_array_size(sources) : 1); i++)
            take_source(lock, package, json_is_array(sources) ? json_array_get(sources, i) : sources,
                        &indexes);
    }
}

static bool has_dynamic_dependencies(const json_t *project) {
    const json_t *dynamic = json_object_get(project, "dynamic");
    for (size_t i = 0; i < json_array_size(dynamic); i++)
        if (strcmp(kf_text_of(json_array_get(dynamic, i)), "dependencies") == 0)
            return true;
    return false;
}

kf_status kf_read_project(kf_lock *lock, json_t *root, kf_error *error) {
    const json_t *project = json_object_get(root, "project");
    const json_t *tools = json_object_get(root, "tool");
    const json_t *poetry = json_object_get(tools, "poetry");
    if (json_object_get(poetry, "dependencies") || json_object_get(poetry, "source") ||
        json_object_get(tools, "pixi"))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "it has no lock file yet; %s lock makes one, and installs nothing",
                       poetry ? "poetry" : "pixi");
    if (!project || has_dynamic_dependencies(project))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "it does not list its dependencies; name a lock file or a requirements file");
    kf_lock_settle_python(lock, kf_text_in(project, "requires-python"));
    require_all(lock, json_object_get(project, "dependencies"));
    require_chosen(lock, json_object_get(project, "optional-dependencies"), "");
    require_chosen(lock, json_object_get(root, "dependency-groups"), "dev");
    /* An extra may bring others by naming the project itself. */
    lock->is_incomplete |= *kf_text_in(project, "name") && kf_locked_named(lock, kf_text_in(project, "name"));
    take_indexes(lock, json_object_get(tools, "uv"));
    return KF_OK;
}
