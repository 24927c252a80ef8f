#include "rewrite/destinations.h"

#include "support/pool.h"

#include <stdlib.h>
#include <string.h>

/* One named path, as the user spelt it and resolved, and the same for its result. */
typedef struct root {
    const char *path, *resolved;
    const char *result, *resolved_result;
} root;

static kf_status resolve(kf_pool *pool, const char *path, const char **resolved, kf_error *error) {
    char *owned;
    KF_TRY(kf_resolve_path(path, &owned, error));
    *resolved = kf_compose(pool, "%s", owned);
    free(owned);
    return KF_OK;
}

static const char *without_last_slashes(kf_pool *pool, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    return kf_pool_copy(pool, path, size);
}

static kf_status find_root(kf_pool *pool, const kf_rewrite_options *options, const char *path, root *found,
                           kf_error *error) {
    const char *output = options->output;
    found->result = found->path = without_last_slashes(pool, path);
    KF_TRY(resolve(pool, path, &found->resolved, error));
    found->resolved_result = found->resolved;
    if (!output)
        return KF_OK;
    const bool is_folder = kf_is_folder(path);
    found->result = without_last_slashes(pool, output);
    if (options->paths.count > 1 ||
        (!is_folder && (kf_is_folder(output) || strcmp(found->result, output) != 0)))
        found->result =
            kf_compose(pool, "%s/%s", found->result, kf_file_name(is_folder ? found->resolved : found->path));
    return resolve(pool, found->result, &found->resolved_result, error);
}

static bool is_within(const char *path, const char *folder) {
    const size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (!path[size] || path[size] == '/' || size == 1);
}

static kf_status refuse_clashes(const root *roots, size_t count, kf_error *error) {
    for (const root *a = roots; a < roots + count; a++)
        for (const root *b = roots; b < roots + count; b++) {
            if (is_within(a->resolved_result, b->resolved) || is_within(b->resolved, a->resolved_result))
                return KF_FAIL(error, KF_ERROR_ARGUMENT,
                               "the output %s overlaps the input %s; name another place, or use --in-place",
                               a->result, b->path);
            if (a < b && strcmp(a->resolved_result, b->resolved_result) == 0)
                return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s and %s would both become %s", a->path, b->path,
                               a->result);
        }
    return KF_OK;
}

/* A path that lies within another, as a link to a library does in `*.so*`, is covered by that one. */
static bool is_covered(const root *roots, size_t count, const root *own) {
    for (const root *other = roots; other < roots + count; other++)
        if (is_within(own->resolved, other->resolved) &&
            (other < own || strcmp(own->resolved, other->resolved) != 0))
            return true;
    return false;
}

static char *below(const char *base, const char *rest) {
    return *rest ? kf_join_path(base, rest + (*rest == '/')) : strdup(base);
}

static kf_status add_tasks(const kf_rewrite_options *options, const root *from, kf_disk_nodes *nodes,
                           kf_tasks *tasks, kf_installed_records *records, kf_error *error) {
    const bool in_place = !options->output && !options->dry_run;
    KF_TRY(kf_list_nodes(from->resolved, in_place, nodes, error));
    KF_TRY(kf_records_add_above(records, from->resolved, in_place, error));
    for (size_t i = 0; i < nodes->count; i++) {
        if (!KF_PUSH(*tasks, (kf_task){.node = nodes->items[i], .is_named = i == 0}))
            return KF_FAIL_MEMORY(error);
        nodes->items[i].path = NULL;
        kf_task *task = &tasks->items[tasks->count - 1];
        const char *rest = task->node.path + strlen(from->resolved);
        task->change.path = below(from->path, rest);
        task->change.output = options->dry_run ? NULL : below(from->result, rest);
        if (!task->change.path || (!task->change.output && !options->dry_run))
            return KF_FAIL_MEMORY(error);
        if (task->node.kind == KF_DISK_FILE && kf_is_record(task->node.path))
            KF_TRY(kf_records_add(records, task->node.path, task->change.output, error));
    }
    return KF_OK;
}

static int compare_files(const void *left, const void *right) {
    const kf_task *a = *(kf_task *const *)left;
    const kf_task *b = *(kf_task *const *)right;
    if (a->node.device != b->node.device)
        return a->node.device < b->node.device ? -1 : 1;
    return a->node.inode != b->node.inode ? (a->node.inode < b->node.inode ? -1 : 1) : (a > b) - (a < b);
}

static kf_status find_hard_links(kf_pool *pool, kf_tasks *tasks, kf_error *error) {
    kf_task **files = kf_pool_allocate(pool, (tasks->count + 1) * sizeof(kf_task *));
    if (!files)
        return KF_FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < tasks->count; i++)
        if (tasks->items[i].node.kind == KF_DISK_FILE && !tasks->items[i].node.problem)
            files[count++] = &tasks->items[i];
    qsort((void *)files, count, sizeof(kf_task *), compare_files);
    for (size_t i = 1; i < count; i++)
        if (files[i]->node.device == files[i - 1]->node.device &&
            files[i]->node.inode == files[i - 1]->node.inode)
            files[i]->first_link = files[i - 1]->first_link ? files[i - 1]->first_link : files[i - 1];
    return KF_OK;
}

static kf_status list_tasks(kf_pool *pool, const kf_rewrite_options *options, kf_tasks *tasks,
                            kf_installed_records *records, kf_rewrite_report *report, kf_error *error) {
    const size_t count = options->paths.count;
    root *roots = kf_pool_allocate(pool, (count + 1) * sizeof *roots);
    if (!roots || !KF_RESERVE(report->results, count + 1))
        return KF_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        KF_TRY(find_root(pool, options, options->paths.items[i], &roots[i], error));
        if (!(report->results.items[report->results.count++] = strdup(roots[i].result)))
            return KF_FAIL_MEMORY(error);
    }
    if (options->output)
        KF_TRY(refuse_clashes(roots, count, error));
    for (size_t i = 0; i < count; i++) {
        if (!options->output && is_covered(roots, count, &roots[i]))
            continue;
        kf_disk_nodes nodes = {0};
        const kf_status status = add_tasks(options, &roots[i], &nodes, tasks, records, error);
        for (size_t n = 0; n < nodes.count; n++)
            free(nodes.items[n].path);
        free(nodes.items);
        KF_TRY(status);
    }
    return find_hard_links(pool, tasks, error);
}

kf_status kf_list_tasks(const kf_rewrite_options *options, kf_tasks *tasks, kf_installed_records *records,
                        kf_rewrite_report *report, kf_error *error) {
    kf_pool pool = {0};
    const kf_status status = list_tasks(&pool, options, tasks, records, report, error);
    kf_pool_free(&pool);
    return status;
}

void kf_tasks_free(kf_tasks *tasks) {
    for (size_t i = 0; i < tasks->count; i++) {
        free(tasks->items[i].node.path);
        kf_change_free(&tasks->items[i].change);
    }
    free(tasks->items);
}
