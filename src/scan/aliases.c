#include "scan/aliases.h"

#include <stdlib.h>
#include <string.h>

/* Links to links are followed for this many names, since a loop of links gives names without end. */
enum { MAX_NAMES_FOLLOWED = 256 };

static int compare_aliases(const void *left, const void *right) {
    const kf_alias *a = left;
    const kf_alias *b = right;
    const int by_target = strcmp(a->target, b->target);
    return by_target ? by_target : strcmp(a->name, b->name);
}

void kf_aliases_sort(kf_aliases *aliases) {
    if (aliases->count)
        qsort(aliases->items, aliases->count, sizeof(kf_alias), compare_aliases);
}

bool kf_name_is_wanted(const kf_inputs *inputs, const char *name) {
    return !kf_path_matches(&inputs->exclude, name) &&
           (!inputs->include.count || kf_path_matches(&inputs->include, name));
}

typedef struct search {
    const kf_aliases *aliases;
    const kf_inputs *inputs;
    kf_pool scratch;
    kf_words names;
    kf_text name; /* that was tried last */
    kf_alias found;
} search;

/* `rest` is the part of `path` below the link's target. */
static void try_link(search *state, const kf_alias *link, const char *path, const char *rest) {
    /* Excluding lib/x.so must work although lib64 is a link to lib, since a folder is walked only once. */
    const kf_words *exclude = &state->inputs->exclude;
    const size_t from = KF_MIN(link->filtered_from, strlen(link->target));
    if (kf_path_matches(exclude, path + from) && !kf_path_matches(exclude, link->target + from))
        return;
    state->name.size = 0;
    kf_text_add(&state->name, "%s%s", link->name, rest);
    if (kf_name_is_wanted(state->inputs, state->name.data + link->filtered_from))
        state->found = (kf_alias){NULL, state->name.data, link->filtered_from, link->input};
    else if (state->names.count < MAX_NAMES_FOLLOWED)
        KF_APPEND(&state->scratch, state->names, kf_pool_string(&state->scratch, state->name.data));
}

static int compare_to_start(const char *target, const char *path, size_t size) {
    const int order = strncmp(target, path, size);
    return order ? order : target[size] != '\0';
}

/* Tries the links to the first `size` bytes of `path`. */
static void try_links_to(search *state, const char *path, size_t size) {
    const kf_alias *links = state->aliases->items;
    size_t low = 0;
    for (size_t high = state->aliases->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_to_start(links[middle].target, path, size) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; !state->found.name && low < state->aliases->count &&
           compare_to_start(links[low].target, path, size) == 0;
         low++)
        try_link(state, &links[low], path, path + size);
}

static void try_links(search *state, const char *path) {
    for (size_t size = strlen(path); size; size--)
        if (!path[size] || path[size] == '/')
            try_links_to(state, path, size);
}

kf_alias kf_aliases_find_wanted(kf_pool *pool, const kf_aliases *aliases, const kf_inputs *inputs,
                                const char *path) {
    search state = {.aliases = aliases, .inputs = inputs};
    try_links(&state, path);
    for (size_t i = 0; !state.found.name && i < state.names.count; i++)
        try_links(&state, state.names.items[i]);
    state.found.name = kf_pool_string(pool, state.found.name);
    kf_text_free(&state.name);
    kf_pool_free(&state.scratch);
    return state.found;
}
