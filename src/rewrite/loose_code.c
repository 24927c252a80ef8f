/* Which loose code files may go. One replaces another if their paths differ only in the GPU that each is for,
 * as in rocBLAS's Kernels-gfx90a.hsaco, or in AITER's gfx942/attention.co. */
#include "rewrite/rewriter.h"

#include "support/map.h"
#include "target/target.h"

#include <ctype.h>
#include <string.h>

/* The length of the number, as "90" or "90a", with any features, if `at` starts with it; otherwise 0. */
static size_t size_of_mention(const char *at, const char *number) {
    static const char *const endings[] = {"a", "f", "-sramecc+", "-sramecc-", "-xnack+", "-xnack-"};
    size_t size = strlen(number);
    if (!size || strncmp(at, number, size) != 0 || isdigit((unsigned char)at[size]))
        return 0;
    for (size_t i = 0; i < KF_COUNT(endings); i++)
        size += strncmp(at + size, endings[i], strlen(endings[i])) == 0 ? strlen(endings[i]) : 0;
    return size;
}

/* The path with its last mention of its own GPU blanked, then with its last two, and so on. Earlier ones may
 * be chance. */
static kf_words patterns_of(kf_pool *pool, const kf_change *change) {
    char name[KF_TARGET_NAME_SIZE];
    const kf_target plain = {.kind = change->target.kind, .arch = change->target.arch};
    const char *number = kf_target_name(plain, name);
    number += strcspn(number, "0123456789");
    kf_words patterns = {0};
    const char *path = change->path;
    for (size_t at = strlen(path); at--;) {
        const size_t size =
            at && isdigit((unsigned char)path[at - 1]) ? 0 : size_of_mention(path + at, number);
        if (size) {
            path = kf_compose(pool, "%.*s*%s", (int)at, path, path + at + size);
            KF_APPEND(pool, patterns, path);
        }
    }
    return patterns;
}

static bool is_replaced(kf_pool *pool, const kf_map *loading, const kf_change *change) {
    const kf_words patterns = patterns_of(pool, change);
    for (size_t i = 0; i < patterns.count; i++)
        if (kf_map_get(loading, patterns.items[i]))
            return true;
    return false;
}

static bool is_loose(const kf_change *change) {
    return change->is_loose_code && change->fate != KF_FATE_FAILED;
}

void kf_mark_unused_code_file(kf_change *change, bool is_removed) {
    kf_text_free(&change->reason);
    if (is_removed) {
        change->fate = KF_FATE_REMOVED;
        change->bytes_after = 0;
    } else {
        change->sums.deep_bytes = change->bytes_before;
    }
}

void kf_remove_unused_code_files(const kf_rewriter *rewriter, kf_change *const *changes, size_t count) {
    if (!rewriter->drops_code)
        return;
    kf_pool pool = {0};
    kf_map loading = {0};
    for (size_t i = 0; i < count; i++) {
        const kf_words patterns = is_loose(changes[i]) && !changes[i]->nothing_loads
                                      ? patterns_of(&pool, changes[i])
                                      : (kf_words){0};
        for (size_t p = 0; p < patterns.count; p++)
            kf_map_add(&pool, &loading, patterns.items[p]);
    }
    for (size_t i = 0; i < count; i++) {
        kf_change *change = changes[i];
        if (is_loose(change) && change->is_for_other_gpus && is_replaced(&pool, &loading, change))
            kf_mark_unused_code_file(change, rewriter->options->deep);
    }
    kf_pool_free(&pool);
}
