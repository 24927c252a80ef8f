#include "subject.h"

#include "image/container.h"
#include "loader/running.h"
#include "locks.h"
#include "python.h"

#include <string.h>

static const char *active_prefix(const kf_system *own) {
    const char *prefix = kf_variable(own, "VIRTUAL_ENV");
    prefix = prefix && *prefix ? prefix : kf_variable(own, "CONDA_PREFIX");
    return prefix && *prefix ? prefix : NULL;
}

bool is_active_environment(const kf_system *own, const kf_location *location) {
    const char *active = active_prefix(own);
    return active && location->prefix && !kf_is_root(location->system.tree) &&
           kf_tree_has(own->tree, active) &&
           kf_is_same_file(kf_tree_stat(own->tree, active).identity,
                           kf_tree_stat(own->tree, location->prefix).identity);
}

static kf_status use_image(kf_pool *pool, const char *name, kf_doctor_request *request, kf_error *error) {
    kf_containers *image = kf_pool_allocate(pool, sizeof *image);
    bool is_image = false;
    const kf_status status = kf_containers_open(pool, name, image, &is_image, error);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", name);
    if (!is_image)
        kf_containers_close(image);
    request->image = is_image ? image : NULL;
    request->subject = name;
    return status;
}

static kf_status use_place(kf_pool *pool, const kf_system *own, const char *path, kf_doctor_request *request,
                           kf_error *error) {
    KF_TRY(use_image(pool, path, request, error));
    if (request->image)
        return KF_OK;
    const kf_place place = kf_locate(pool, path);
    /* A venv's interpreter may be a link to a Python that is not here. */
    const int problem =
        (kf_is_named_as_python(path) ? kf_tree_stat_link : kf_tree_stat)(place.tree, place.path).problem;
    if (problem)
        return KF_FAIL(error, KF_ERROR_IO, "%s: %s%s", path, strerror(problem),
                       kf_looks_like_image_name(path) ? kf_image_hint(pool, path)
                       : strchr(path, '/')
                           ? ""
                           : kf_compose(pool, "; for a package, use kernfit doctor --package %s", path));
    if (kf_is_named_as_package(path) && kf_tree_stat(place.tree, place.path).kind == KF_NODE_FILE)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "%s is an archive; kernfit check reads those, and doctor what is installed", path);
    request->locations = kf_locations_at(pool, own, path);
    const char *lock = lock_at(pool, place, &request->locations);
    if (lock)
        return use_lock(pool, place.tree, lock, request);
    const kf_location *only = request->locations.count == 1 ? request->locations.items : NULL;
    if (only && only->loose && kf_is_named_as_python(path))
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "the files of %s do not show its packages; kernfit doctor --python %s runs it to ask",
                       path, path);
    request->subject = only && only->prefix && !kf_is_root(place.tree) ? only->prefix : path;
    request->is_active = only && is_active_environment(own, only);
    return KF_OK;
}

static kf_status use_python(kf_pool *pool, const kf_system *own, const char *named,
                            kf_doctor_request *request, kf_error *error) {
    kf_location location;
    KF_TRY(locate_python(pool, own, named, &location, error));
    KF_APPEND(pool, request->locations, location);
    request->subject = kf_tree_shown(pool, location.system.tree,
                                     location.prefix ? location.prefix : location.python.program);
    request->is_active = is_active_environment(own, &location) || strcmp(named, PYTHON_ON_PATH) == 0;
    return KF_OK;
}

static kf_status use_process(kf_pool *pool, const char *pid, kf_doctor_request *request, kf_error *error) {
    kf_running running;
    KF_TRY(kf_running_read(pool, pid, &running, error));
    request->subject = kf_compose(pool, "process %s", pid);
    kf_location location = {{&kf_this_machine, running.variables}, .running = running.libraries};
    if (!kf_list_matches("python*", kf_file_name(running.program))) {
        location.loose = running.program;
    } else {
        location.prefix = kf_prefix_at(pool, &kf_this_machine, running.called_as);
        location.python =
            location.prefix ? kf_python_of_prefix(pool, &location.system, location.prefix, running.called_as)
                            : (kf_python){.program = running.program};
    }
    for (size_t i = 0; !location.loose && i < running.libraries.count; i++) {
        const char *path = running.libraries.items[i];
        const char *end = strstr(path, "-packages/");
        if (end)
            kf_pool_add_once(pool, &location.python.folders,
                             kf_pool_copy(pool, path, (size_t)(end - path) + strlen("-packages")));
    }
    KF_APPEND(pool, request->locations, location);
    return KF_OK;
}

/* Under pipx, the command's environment has nothing else. */
static const char *own_environment_with_packages(kf_pool *pool) {
    const char *own = own_environment(pool);
    const kf_words all =
        own ? kf_tree_glob(pool, &kf_this_machine, own, KF_SITE_PACKAGES "/*.dist-info") : (kf_words){0};
    for (size_t i = 0; i < all.count; i++)
        if (!kf_list_matches("kernfit-* pip-* setuptools-* wheel-*", kf_file_name(all.items[i])))
            return own;
    return NULL;
}

kf_status choose_subject(kf_pool *pool, const subject *given, kf_doctor_request *request, kf_error *error) {
    const kf_system own = kf_own_system();
    if (given->pid)
        return use_process(pool, given->pid, request, error);
    if (given->place && strcmp(given->place, "-") == 0)
        return use_lock(pool, &kf_this_machine, "-", request);
    if (given->place)
        return use_place(pool, &own, given->place, request, error);
    const char *python = given->python ? given->python : kf_variable(&own, "KERNFIT_PYTHON");
    python = python && *python ? python : active_prefix(&own);
    /* uv and pixi run a project's environment without activating it, and so does a command installed in one.
     */
    const char *lock = python ? NULL : lock_of_unsynced_project(pool, own.tree, ".", false);
    if (lock)
        return use_lock(pool, own.tree, lock, request);
    python = python ? python : kf_prefix_of_project(pool, own.tree, ".");
    python = python ? python : own_environment_with_packages(pool);
    return use_python(pool, &own, python ? python : PYTHON_ON_PATH, request, error);
}
