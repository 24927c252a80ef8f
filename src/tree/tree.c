#include "tree/tree.h"

#include "base/pattern.h"
#include "support/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

kf_tree kf_tree_new(const kf_tree_kind *kind, const char *name) {
    static atomic_uint last_serial;
    return (kf_tree){kind, name, ++last_serial, NULL};
}

/* Takes the steps of `path` from the folder `real`, which is empty for the root. Gives 0 or an errno value.
 */
static int step_along(const kf_tree *tree, const char *path, bool follows_last, char real[PATH_MAX],
                      int *links) {
    if (*path == '/')
        *real = '\0';
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        const size_t end = strlen(real);
        if (size <= 2 && strncmp(path, "..", size) == 0) {
            if (size == 2 && end)
                *strrchr(real, '/') = '\0';
            continue;
        }
        if (end + size + 2 > PATH_MAX)
            return ENAMETOOLONG;
        snprintf(real + end, PATH_MAX - end, "/%.*s", (int)size, path);
        if (!path[size] && !follows_last)
            break;
        kf_node node = tree->kind->stat(tree, real, false);
        if (node.kind == KF_NODE_LINK) {
            char target[PATH_MAX];
            if (++*links > MOST_LINKS || !tree->kind->read_link(tree, real, target))
                return ELOOP;
            real[end] = '\0';
            node.problem = step_along(tree, target, true, real, links);
        } else if (!node.problem && path[size] && node.kind != KF_NODE_FOLDER) {
            return ENOTDIR;
        }
        if (node.problem)
            return node.problem;
    }
    return 0;
}

/* Files are mostly asked about folder by folder, so each thread remembers the last one. */
static int resolve(const kf_tree *tree, const char *path, bool follows_last, char real[PATH_MAX]) {
    static _Thread_local struct {
        unsigned serial;
        char asked[PATH_MAX], real[PATH_MAX];
    } last;
    const size_t size = (size_t)(kf_file_name(path) - path);
    int links = 0;
    if (size >= PATH_MAX)
        return ENAMETOOLONG;
    if (last.serial != tree->serial || strlen(last.asked) != size || memcmp(last.asked, path, size) != 0) {
        last.serial = 0;
        snprintf(last.asked, PATH_MAX, "%.*s", (int)size, path);
        *last.real = '\0';
        const int problem = step_along(tree, last.asked, true, last.real, &links);
        if (problem)
            return problem;
        last.serial = tree->serial;
    }
    memcpy(real, last.real, strlen(last.real) + 1);
    const int problem = step_along(tree, path + size, follows_last, real, &links);
    if (!*real)
        memcpy(real, "/", 2);
    return problem;
}

static kf_node stat_of(const kf_tree *tree, const char *path, bool follows) {
    if (!kf_is_root(tree))
        return tree->kind->stat(tree, path, follows);
    char real[PATH_MAX];
    const int problem = resolve(tree, path, follows, real);
    return problem ? kf_node_of_problem(problem) : tree->kind->stat(tree, real, false);
}

kf_node kf_node_of_problem(int problem) {
    if (problem == ENOMEM)
        kf_out_of_memory();
    const bool is_absent = problem == ENOENT || problem == ENOTDIR || problem == ELOOP;
    return (kf_node){is_absent ? KF_NODE_ABSENT : KF_NODE_UNREADABLE, .problem = problem};
}

kf_node kf_tree_stat(const kf_tree *tree, const char *path) {
    return stat_of(tree, path, true);
}

kf_node kf_tree_stat_link(const kf_tree *tree, const char *path) {
    return stat_of(tree, path, false);
}

kf_status kf_tree_open(const kf_tree *tree, const char *path, kf_source *source, kf_error *error) {
    char real[PATH_MAX];
    const int problem = kf_is_root(tree) ? resolve(tree, path, true, real) : 0;
    return problem ? KF_FAIL(error, KF_ERROR_IO, "%s", strerror(problem))
                   : tree->kind->open(tree, kf_is_root(tree) ? real : path, source, error);
}

int kf_tree_list(kf_pool *pool, const kf_tree *tree, const char *folder, kf_words *names) {
    char real[PATH_MAX];
    *names = (kf_words){0};
    int problem = kf_is_root(tree) ? resolve(tree, folder, true, real) : 0;
    problem = problem ? problem : tree->kind->list(tree, kf_is_root(tree) ? real : folder, pool, names);
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, kf_compare_strings);
    return kf_node_of_problem(problem).problem;
}

const char *kf_tree_real_path(kf_pool *pool, const kf_tree *tree, const char *path) {
    char real[PATH_MAX];
    const bool found = kf_is_root(tree) ? resolve(tree, path, true, real) == 0 : realpath(path, real) != NULL;
    return found ? kf_pool_copy(pool, real, strlen(real)) : path;
}

const char *kf_tree_shown(kf_pool *pool, const kf_tree *tree, const char *path) {
    if (!kf_is_root(tree))
        return path;
    path += strspn(path, "/");
    return *path ? kf_pool_join(pool, tree->name, path) : tree->name;
}

/* Windows ignores the case of letters. */
static bool name_matches(kf_pool *pool, const char *pattern, const char *name) {
    return *name != '.' &&
           (KF_ON_WINDOWS ? kf_pattern_matches(kf_small_letters(pool, pattern), kf_small_letters(pool, name))
                          : kf_pattern_matches(pattern, name));
}

static void add_matches(kf_pool *pool, const kf_tree *tree, const char *folder, const char *pattern,
                        kf_words *paths) {
    kf_pool scratch = {0};
    const char *first = kf_pool_copy(&scratch, pattern, strcspn(pattern, "/"));
    const char *rest = pattern + strlen(first);
    const bool is_literal = !strpbrk(first, "*?");
    kf_words names = {&first, 1, 1};
    if (!is_literal)
        kf_tree_list(&scratch, tree, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!is_literal && !name_matches(&scratch, first, names.items[i]))
            continue;
        const char *path = kf_pool_join(*rest ? &scratch : pool, folder, names.items[i]);
        if (*rest)
            add_matches(pool, tree, path, rest + 1, paths);
        else if (!is_literal || kf_tree_stat_link(tree, path).kind >= KF_NODE_FILE)
            KF_APPEND(pool, *paths, path);
    }
    kf_pool_free(&scratch);
}

kf_words kf_tree_glob(kf_pool *pool, const kf_tree *tree, const char *folder, const char *pattern) {
    kf_words paths = {0};
    add_matches(pool, tree, folder, pattern, &paths);
    return paths;
}

bool kf_tree_has_match(const kf_tree *tree, const char *folder, const char *pattern) {
    kf_pool scratch = {0};
    const bool has = kf_tree_glob(&scratch, tree, folder, pattern).count > 0;
    kf_pool_free(&scratch);
    return has;
}

const char *kf_tree_read(kf_pool *pool, const kf_tree *tree, const char *path, size_t most, kf_error *error) {
    kf_source source;
    if (kf_tree_open(tree, path, &source, error) != KF_OK)
        return kf_tree_stat(tree, path).kind == KF_NODE_ABSENT ? "" : NULL;
    const size_t size = (size_t)KF_MIN(source.size, most);
    char *text = kf_pool_allocate(pool, size + 1);
    const kf_status status = kf_read(kf_range_of(&source), 0, text, size, "it", error);
    kf_source_close(&source);
    for (char *at = text; (at = memchr(at, '\0', size - (size_t)(at - text)));)
        *at = '\n';
    return status == KF_OK ? text : NULL;
}

const char *kf_tree_peek(kf_pool *pool, const kf_tree *tree, const char *path, size_t most) {
    const char *text = kf_tree_read(pool, tree, path, most, NULL);
    return text ? text : "";
}

kf_status kf_json_read_range(kf_range range, json_t **root, kf_error *error) {
    *root = NULL;
    kf_view text;
    KF_TRY(kf_view_open(range, 0, range.size, "it", &text, error));
    const size_t skipped = text.size >= 3 && memcmp(text.bytes, KF_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t cause;
    *root =
        json_loadb((const char *)text.bytes + skipped, text.size - skipped, JSON_REJECT_DUPLICATES, &cause);
    kf_view_close(&text);
    return *root ? KF_OK
                 : KF_FAIL(error, KF_ERROR_ARGUMENT, "line %d is not JSON in UTF-8: %s", cause.line,
                           cause.text);
}

kf_status kf_tree_read_json(const kf_tree *tree, const char *path, json_t **root, kf_error *error) {
    *root = NULL;
    kf_source source;
    KF_TRY(kf_tree_open(tree, path, &source, error));
    const kf_status status = kf_json_read_range(kf_range_of(&source), root, error);
    kf_source_close(&source);
    return status;
}

void kf_tree_walk(const kf_tree *tree, const char *folder, kf_visitor *visit, void *context) {
    kf_pool scratch = {0};
    kf_words names;
    const int problem = kf_tree_list(&scratch, tree, folder, &names);
    if (problem)
        visit(context, folder, (kf_node){KF_NODE_UNREADABLE, .problem = problem});
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kf_pool_join(&scratch, folder, names.items[i]);
        const kf_node node = kf_tree_stat_link(tree, path);
        if (visit(context, path, node) && node.kind == KF_NODE_FOLDER)
            kf_tree_walk(tree, path, visit, context);
    }
    kf_pool_free(&scratch);
}
