#include "fix/bounds.h"

#include "packages/version.h"

#include <string.h>

static const char *version_in(const char *clause) {
    return clause + strspn(clause, "<>=!~");
}

const char *kf_exact_version(const char *clauses) {
    return strncmp(clauses, "==", 2) == 0 && !strpbrk(clauses, ",*") ? version_in(clauses) : NULL;
}

/* Any range that is not empty holds one of its ends, or a version just above one, or the lowest of all. */
bool kf_can_be_met(kf_pool *pool, const char *clauses) {
    const kf_words all = kf_pool_split(pool, clauses, ",");
    for (size_t i = 0; i < all.count; i++) {
        const char *end = version_in(all.items[i]);
        size_t size = strspn(end, "0123456789.");
        size -= size && end[size - 1] == '.';
        if ((!strchr(end, '*') && kf_version_meets(end, clauses)) ||
            kf_version_meets(kf_compose(pool, "%.*s.0.0.1", (int)size, end), clauses))
            return true;
    }
    return kf_version_meets("0", clauses);
}

/* Of two limits on the same side. */
static bool is_tighter(const char *clause, const char *other) {
    const int order = kf_version_compare(version_in(clause), version_in(other));
    return order ? (order > 0) == (*clause == '>') : clause[1] != '=' && other[1] == '=';
}

const char *kf_join_bounds(kf_pool *pool, const char *first, const char *second) {
    const kf_words all = kf_pool_split(pool, kf_compose(pool, "%s,%s", first, second), ",");
    kf_words kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *clause = all.items[i];
        const bool is_limit = strchr("<>", *clause);
        size_t at = 0;
        while (at < kept.count &&
               (is_limit ? *kept.items[at] != *clause : strcmp(kept.items[at], clause) != 0))
            at++;
        if (at == kept.count)
            KF_APPEND(pool, kept, clause);
        else if (is_limit && is_tighter(clause, kept.items[at]))
            kept.items[at] = clause;
    }
    kf_text text = {0};
    for (size_t i = 0; i < kept.count; i++)
        kf_text_add(&text, "%s%s", i ? "," : "", kept.items[i]);
    return kf_pool_take(pool, &text);
}

const char *kf_caps_among(kf_pool *pool, const char *clauses) {
    const kf_words all = kf_pool_split(pool, clauses, ",");
    kf_text text = {0};
    for (size_t i = 0; i < all.count; i++)
        if (strchr("<=~", *all.items[i]))
            kf_text_add(&text, "%s%s", text.size ? "," : "", all.items[i]);
    return kf_pool_take(pool, &text);
}
