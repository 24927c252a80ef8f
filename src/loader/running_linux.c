#include "loader/running.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Files in /proc state no size, so they are read to their end. */
static kf_words read_items(kf_pool *pool, const char *pid, const char *name, char separator) {
    kf_words items = {0};
    FILE *file = fopen(kf_compose(pool, "/proc/%s/%s", pid, name), "re");
    char *item = NULL;
    size_t room = 0;
    for (ssize_t size; file && (size = getdelim(&item, &room, separator, file)) > 0;)
        KF_APPEND(pool, items, kf_pool_copy(pool, item, (size_t)size - (item[size - 1] == separator)));
    free(item);
    if (file)
        fclose(file);
    return items;
}

static const char *link_in(kf_pool *pool, const char *pid, const char *name) {
    char target[PATH_MAX];
    const ssize_t size = readlink(kf_compose(pool, "/proc/%s/%s", pid, name), target, sizeof target);
    return size > 0 ? kf_pool_copy(pool, target, (size_t)size) : NULL;
}

static bool shares_files(kf_pool *pool, const char *pid) {
    return kf_is_same_file(kf_tree_stat(&kf_this_machine, "/").identity,
                           kf_tree_stat(&kf_this_machine, kf_compose(pool, "/proc/%s/root", pid)).identity);
}

/* Where the shell found a program that was called by its bare name. */
static const char *found_on_path(kf_pool *pool, const kf_running *running, const char *name) {
    for (size_t i = 0; i < running->variables.count; i++) {
        if (strncmp(running->variables.items[i], "PATH=", strlen("PATH=")) != 0)
            continue;
        for (const char *list = running->variables.items[i] + strlen("PATH="); *(list += strspn(list, ":"));
             list += strcspn(list, ":")) {
            const char *path = kf_compose(pool, "%.*s/%s", (int)strcspn(list, ":"), list, name);
            if (kf_tree_stat(&kf_this_machine, path).is_executable)
                return path;
        }
    }
    return running->program;
}

kf_status kf_running_read(kf_pool *pool, const char *pid, kf_running *running, kf_error *error) {
    if (!*pid || pid[strspn(pid, "0123456789")])
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "--pid takes the number of a process, not '%s'", pid);
    *running = (kf_running){.program = link_in(pool, pid, "exe")};
    if (!running->program)
        return KF_FAIL(error, KF_ERROR_IO, "cannot read process %s: %s", pid,
                       errno == ENOENT ? "it is not running" : strerror(errno));
    if (!shares_files(pool, pid))
        return KF_FAIL(error, KF_ERROR_IO, "process %s is in a container; run kernfit inside it", pid);
    running->variables = read_items(pool, pid, "environ", '\0');
    const kf_words mappings = read_items(pool, pid, "maps", '\n');
    for (size_t i = 0; i < mappings.count; i++) {
        const char *path = strchr(mappings.items[i], '/');
        if (path && strstr(kf_file_name(path), ".so") && !strstr(path, " (deleted)"))
            kf_pool_add_once(pool, &running->libraries, path);
    }
    const kf_words arguments = read_items(pool, pid, "cmdline", '\0');
    const char *first = arguments.count ? arguments.items[0] : running->program;
    const char *folder = link_in(pool, pid, "cwd");
    running->called_as = !strchr(first, '/')        ? found_on_path(pool, running, first)
                         : *first == '/' || !folder ? first
                                                    : kf_compose(pool, "%s/%s", folder, first);
    return KF_OK;
}
