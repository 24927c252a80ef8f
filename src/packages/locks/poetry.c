/* poetry.lock. From Poetry 2 on each package has its markers; before, only the edges that lead to it have. */
#include "packages/locks/readers.h"

#include "packages/requirement.h"

#include <string.h>

typedef struct reader {
    kf_lock *lock;
    const char *extras;
    kf_map ruled_out, required, in_chosen_extra; /* sets of normalised names */
} reader;

static const char *normalised(kf_pool *pool, const char *text) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(text, name);
    return kf_pool_string(pool, name);
}

/* An edge is a version, a table, or a list of tables. Extras are a matter of the package at its end. */
static bool edge_holds(reader *in, const json_t *edge) {
    if (!json_is_array(edge))
        return strstr(kf_text_in(edge, "markers"), "extra") ||
               kf_lock_marker_holds(in->lock, kf_text_in(edge, "markers"), "");
    for (size_t i = 0; i < json_array_size(edge); i++)
        if (edge_holds(in, json_array_get(edge, i)))
            return true;
    return false;
}

static void note_edges(reader *in, const json_t *table) {
    const char *name;
    json_t *edge;
    json_object_foreach (json_object_get(table, "dependencies"), name, edge) {
        kf_map_add(in->lock->pool, edge_holds(in, edge) ? &in->required : &in->ruled_out,
                   normalised(in->lock->pool, name));
    }
}

static void note_extras(reader *in, json_t *extras) {
    const char *name;
    json_t *packages;
    json_object_foreach (extras, name, packages) {
        const bool is_chosen = kf_lock_offers_extra(in->lock, name);
        for (size_t i = 0; is_chosen && i < json_array_size(packages); i++)
            kf_map_add(in->lock->pool, &in->in_chosen_extra,
                       normalised(in->lock->pool, kf_text_of(json_array_get(packages, i))));
    }
}

static bool is_installed(reader *in, const json_t *table) {
    json_t *markers = json_object_get(table, "markers");
    const char *name = normalised(in->lock->pool, kf_text_in(table, "name"));
    if (!json_object_get(table, "groups") && !markers)
        return (kf_map_get(&in->required, name) || !kf_map_get(&in->ruled_out, name)) &&
               (!json_is_true(json_object_get(table, "optional")) || kf_map_get(&in->in_chosen_extra, name) ||
                (in->in_chosen_extra.count && kf_map_get(&in->required, name)));
    if (!json_is_object(markers))
        return kf_lock_marker_holds(in->lock, kf_text_of(markers), in->extras);
    const json_t *groups = json_object_get(table, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (kf_lock_marker_holds(in->lock, kf_text_in(markers, kf_text_of(json_array_get(groups, i))),
                                 in->extras))
            return true;
    return false;
}

static void add_package(reader *in, const json_t *table) {
    kf_pool *pool = in->lock->pool;
    const json_t *source = json_object_get(table, "source");
    kf_locked *package = kf_lock_add(in->lock, kf_text_in(table, "name"), kf_text_in(table, "version"));
    if (!package)
        return;
    package->purity = kf_purity_of(json_object_get(table, "files"));
    if (strcmp(kf_text_in(source, "type"), "legacy") == 0)
        package->index = kf_pool_string(pool, kf_text_in(source, "url"));
    else if (source)
        kf_lock_take_address(in->lock, package, kf_text_in(source, "url"));
    const char *name;
    json_t *edge;
    json_object_foreach (json_object_get(table, "dependencies"), name, edge) {
        if (edge_holds(in, edge))
            KF_APPEND(pool, package->requirements, normalised(pool, name));
    }
}

kf_status kf_read_poetry_lock(kf_lock *lock, json_t *root, kf_error *error) {
    const json_t *metadata = json_object_get(root, "metadata");
    if (!kf_list_matches("1.* 2.*", kf_text_in(metadata, "lock-version")))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is not version 1 or 2 of Poetry's format");
    const char *pythons = kf_text_in(metadata, "python-versions");
    kf_lock_settle_python(lock, *pythons == '^' ? kf_compose(lock->pool, ">=%s", pythons + 1)
                                : *pythons == '~' && pythons[1] != '='
                                    ? kf_compose(lock->pool, "==%s.*", pythons + 1)
                                    : pythons);
    reader in = {lock, .extras = kf_chosen_extras(lock)};
    const json_t *tables = json_object_get(root, "package");
    note_extras(&in, json_object_get(root, "extras"));
    for (size_t i = 0; i < json_array_size(tables); i++)
        if (!json_object_get(json_array_get(tables, i), "groups"))
            note_edges(&in, json_array_get(tables, i));
    for (size_t i = 0; i < json_array_size(tables); i++)
        if (is_installed(&in, json_array_get(tables, i)))
            add_package(&in, json_array_get(tables, i));
    return KF_OK;
}
