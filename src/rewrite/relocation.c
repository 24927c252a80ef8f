#include "rewrite/relocation.h"

#include "base/limits.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

/* Linux reads 255 bytes of a script's first line, which also has the interpreter's name. */
enum { LONGEST_PREFIX = 220 };

#define LARGEST_SCRIPT (16 * KF_MIB)
#define AROUND_A_PATH " \t\r\n\"'=:;!(),`"

kf_status kf_require_relocatable(const kf_relocation *move, kf_error *error) {
    const char *path = move->to.path;
    /* Scripts quote their folder only if it needed that when they were written. */
    const bool has_new_space = strchr(path, ' ') && !strchr(move->from.path, ' ');
    if (KF_ON_WINDOWS)
        return KF_FAIL(error, KF_ERROR_ARGUMENT,
                       "the programs of a copied environment would still use the original; use --in-place");
    if (has_new_space || strpbrk(path, "\t\r\n\"'`$\\!&|;:<>()[]{}*?#") || strlen(path) > LONGEST_PREFIX)
        return KF_FAIL(
            error, KF_ERROR_ARGUMENT,
            "the environment's scripts could not name their copy; choose a short output path without "
            "spaces or punctuation");
    return KF_OK;
}

bool kf_may_name_environment(const char *path) {
    return kf_list_matches("pyvenv.cfg bin/* local/bin/* condabin/* etc/* shell/* */pkgconfig/*.pc "
                           "*/_sysconfigdata*.py *-packages/*.pth "
                           "*-packages/*.egg-link *-packages/__editable__*.py",
                           path);
}

/* The length of the path at the start of `text` that leads to the folder, under any spelling; or 0. */
static size_t size_of_spelling(const kf_tree *tree, kf_identity folder, const char *text) {
    char path[PATH_MAX];
    for (size_t size = 1; size < PATH_MAX && !strchr("\r\n\"'", text[size - 1]); size++) {
        if (text[size] != '/' && !strchr(AROUND_A_PATH, text[size]))
            continue;
        memcpy(path, text, size);
        path[size] = '\0';
        const kf_node node = kf_tree_stat(tree, path);
        if (kf_is_same_file(node.identity, folder))
            return size;
        if (text[size] == '/' && node.kind != KF_NODE_FOLDER)
            break;
    }
    return 0;
}

/* A compiler's option may be joined to its path. */
static bool starts_path(const char *text, const char *slash) {
    const size_t at = (size_t)(slash - text);
    return !strchr("/ ", slash[1]) && (!at || strchr(AROUND_A_PATH, slash[-1]) ||
                                       (at >= 2 && slash[-2] == '-' && strchr("IL", slash[-1])));
}

static void replace_spellings(const kf_relocation *move, const char *old, kf_text *text) {
    const kf_identity folder = kf_tree_stat(move->from.tree, move->from.path).identity;
    const char *copied = old;
    for (const char *at = old; (at = strchr(at, '/'));) {
        const size_t size = starts_path(old, at) ? size_of_spelling(move->from.tree, folder, at) : 0;
        if (size) {
            kf_text_add(text, "%.*s%s", (int)(at - copied), copied, move->to.path);
            copied = at + size;
        }
        at += KF_MAX(size, 1);
    }
    if (copied != old)
        kf_text_add(text, "%s", copied);
}

kf_status kf_relocate_text(const kf_relocation *move, kf_range file, kf_text *text, kf_error *error) {
    if (file.size > LARGEST_SCRIPT)
        return KF_OK;
    char *old = kf_allocated(calloc((size_t)file.size + 1, 1));
    const kf_status status = kf_read(file, 0, old, (size_t)file.size, "it", error);
    if (status == KF_OK && strlen(old) == file.size)
        replace_spellings(move, old, text);
    free(old);
    return status;
}

/* Whether a relative link's text climbs above the folder, even if it then comes back. */
static bool climbs_out(kf_pool *pool, const char *link_in_folder, const char *text) {
    char *joined = (char *)kf_pool_join(pool, kf_pool_folder(pool, link_in_folder), text);
    return kf_is_within(kf_tidy_path(joined), "..");
}

const char *kf_relocate_link(kf_pool *pool, const kf_relocation *move, const char *link) {
    const kf_place place = kf_place_in(move->from.tree, link);
    const char *text = kf_link_text(pool, place);
    const size_t size = strlen(move->from.path);
    if (!text || size == 1 || (!kf_is_absolute(text) && !climbs_out(pool, place.path + size + 1, text)))
        return NULL;
    const char *next = kf_next_on_disk(pool, place);
    if (!next)
        return NULL;
    /* Taken out of its root, a path would lead to this machine's files. */
    if (kf_is_root(place.tree) && !kf_is_root(move->to.tree) &&
        !kf_is_within(kf_place_in(place.tree, next).path, move->from.path))
        return kf_target_on_disk(pool, place);
    next = kf_place_in(place.tree, next).path;
    if (!kf_is_within(next, move->from.path))
        return kf_is_absolute(text) ? NULL : next;
    const char *inside = next[size] ? next + size + 1 : ".";
    for (const char *slash = place.path + size; (slash = strchr(slash + 1, '/'));)
        inside = kf_pool_join(pool, "..", inside);
    return inside;
}
