#include "scan/aliases.h"

#include <stdlib.h>
#include <string.h>

/* Links to links are followed for this many names, since a loop of links gives names without end. */
enum { MAX_NAMES_FOLLOWED = 256 };

kf_status kf_aliases_add(kf_aliases *aliases, kf_alias alias, kf_error *error) {
    if (alias.name && alias.target && KF_PUSH(*aliases, alias))
        return KF_OK;
    free(alias.name);
    free(alias.target);
    return KF_FAIL_MEMORY(error);
}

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

void kf_aliases_free(kf_aliases *aliases) {
    for (size_t i = 0; i < aliases->count; i++) {
        free(aliases->items[i].name);
        free(aliases->items[i].target);
    }
    free(aliases->items);
}

kf_status kf_name_is_wanted(const kf_inputs *inputs, const char *name, bool *wanted, kf_error *error) {
    bool excluded;
    bool included;
    KF_TRY(kf_path_matches(&inputs->exclude, name, &excluded, error));
    KF_TRY(kf_path_matches(&inputs->include, name, &included, error));
    *wanted = !excluded && (included || !inputs->include.count);
    return KF_OK;
}

typedef struct search {
    const kf_aliases *aliases;
    const kf_inputs *inputs;
    KF_ARRAY(char *) names;
    kf_alias *found;
} search;

/* `rest` is the part of `path` below the link's target. */
static kf_status try_link(search *state, const kf_alias *link, const char *path, const char *rest,
                          kf_error *error) {
    /* Excluding lib/x.so must work although lib64 is a link to lib, since a folder is walked only once. */
    bool file_excluded;
    bool folder_excluded;
    const size_t from = KF_MIN(link->filtered_from, strlen(link->target));
    KF_TRY(kf_path_matches(&state->inputs->exclude, path + from, &file_excluded, error));
    KF_TRY(kf_path_matches(&state->inputs->exclude, link->target + from, &folder_excluded, error));
    if (file_excluded && !folder_excluded)
        return KF_OK;
    kf_text text = {0};
    kf_text_add(&text, "%s%s", link->name, rest);
    char *name = kf_text_take(&text);
    bool wanted = false;
    kf_status status = name ? kf_name_is_wanted(state->inputs, name + link->filtered_from, &wanted, error)
                            : KF_FAIL_MEMORY(error);
    if (status == KF_OK && wanted) {
        *state->found = (kf_alias){NULL, name, link->filtered_from, link->input};
        return KF_OK;
    }
    if (status == KF_OK && state->names.count < MAX_NAMES_FOLLOWED) {
        if (KF_PUSH(state->names, name))
            return KF_OK;
        status = KF_FAIL_MEMORY(error);
    }
    free(name);
    return status;
}

static int compare_to_start(const char *target, const char *path, size_t size) {
    const int order = strncmp(target, path, size);
    return order ? order : target[size] != '\0';
}

/* Tries the links to the first `size` bytes of `path`. */
static kf_status try_links_to(search *state, const char *path, size_t size, kf_error *error) {
    const kf_alias *links = state->aliases->items;
    size_t low = 0;
    for (size_t high = state->aliases->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_to_start(links[middle].target, path, size) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; !state->found->name && low < state->aliases->count &&
           compare_to_start(links[low].target, path, size) == 0;
         low++)
        KF_TRY(try_link(state, &links[low], path, path + size, error));
    return KF_OK;
}

static kf_status try_links(search *state, const char *path, kf_error *error) {
    for (size_t size = strlen(path); size; size--)
        if (!path[size] || path[size] == '/')
            KF_TRY(try_links_to(state, path, size, error));
    return KF_OK;
}

kf_status kf_aliases_find_wanted(const kf_aliases *aliases, const kf_inputs *inputs, const char *path,
                                 kf_alias *found, kf_error *error) {
    *found = (kf_alias){0};
    search state = {.aliases = aliases, .inputs = inputs, .found = found};
    kf_status status = try_links(&state, path, error);
    for (size_t i = 0; i < state.names.count; i++) {
        if (status == KF_OK && !found->name)
            status = try_links(&state, state.names.items[i], error);
        free(state.names.items[i]);
    }
    free(state.names.items);
    return status;
}
