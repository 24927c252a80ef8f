/* The files of packages that a person named, and of those that they require with the extras asked for. */
#include "packages/environment.h"

#include "packages/requirement.h"

#include <string.h>

/* A package to read, with the extras that one requirement asks of it. */
typedef struct visit {
    const kf_package *package;
    const char *extras;
} visit;

typedef struct search {
    kf_pool *pool;
    kf_listing *listing;
    KF_ARRAY(visit) visits;
    kf_map planned, read, noted;
} search;

static void plan(search *in, const kf_package *package, const char *extras) {
    if (kf_map_add(in->pool, &in->planned, kf_compose(in->pool, "%zu%s", package->index, extras)))
        KF_APPEND(in->pool, in->visits, (visit){package, extras});
}

static void note(search *in, const char *sentence) {
    if (kf_map_add(in->pool, &in->noted, sentence))
        KF_APPEND(in->pool, in->listing->notes, sentence);
}

static void add_files(search *in, const kf_package *package) {
    const kf_tree *tree = in->listing->tree;
    const kf_words lists[] = {package->conda_record ? kf_files_of_conda(in->pool, tree, package)
                                                    : kf_files_in_record(in->pool, tree, package),
                              package->unlisted};
    for (size_t l = 0; l < KF_COUNT(lists); l++)
        for (size_t i = 0; i < lists[l].count; i++)
            KF_APPEND(in->pool, in->listing->paths, lists[l].items[i]);
    if (package->project)
        note(in,
             kf_compose(in->pool,
                        "%s is editable, so its files are not listed, and only its packages in %s were read.",
                        package->name, package->project));
    else if (package->lacks_record && !package->unlisted.count)
        note(in, kf_compose(in->pool, "%s does not say which files are its own, so none were read.",
                            package->name));
    if (package->hiding.path)
        note(in, kf_compose(in->pool, "Warning: import %s gets %s, and not these files of %s.",
                            package->hiding.module, package->hiding.path, package->name));
    for (size_t i = 0; i < package->parts.count; i++)
        plan(in, package->parts.items[i], "");
}

static void make_visit(search *in, visit at) {
    if (kf_map_add(in->pool, &in->read, at.package->name))
        add_files(in, at.package);
    for (size_t i = 0; i < at.package->requirements.count; i++) {
        const kf_requirement *requirement = &at.package->requirements.items[i];
        if (*requirement->extra && !kf_asks_for_extra(at.extras, requirement->extra))
            continue;
        if (requirement->installed)
            plan(in, requirement->installed, requirement->extras);
        else
            note(in, kf_compose(in->pool, "%s requires %.*s, which is not installed.", at.package->name,
                                (int)strcspn(requirement->text, "[<>=!~"), requirement->text));
    }
}

kf_status kf_environment_list(kf_environment *environment, const kf_words *names, kf_listing *listing,
                              kf_error *error) {
    const kf_inventory *inventory = &environment->inventory;
    *listing = (kf_listing){kf_inventory_tree(inventory), .environment = environment};
    search in = {inventory->pool, .listing = listing};
    for (size_t i = 0; i < names->count; i++) {
        char name[KF_PYTHON_NAME_SIZE];
        const char *extras = kf_python_name_read(names->items[i], name);
        if (!*name || (*extras && *extras != '['))
            return KF_FAIL(error, KF_ERROR_ARGUMENT,
                           "'%s' is not a package's name, as torch or jax[cuda13] is", names->items[i]);
        const kf_packages called = kf_packages_called(inventory, name);
        if (!called.count)
            KF_APPEND(in.pool, listing->absent, names->items[i]);
        for (size_t c = 0; c < called.count; c++)
            plan(&in, called.items[c], extras);
    }
    for (size_t i = 0; i < in.visits.count; i++)
        make_visit(&in, in.visits.items[i]);
    /* Metadata that cannot be read may have listed more, so it becomes an input that cannot be read. */
    for (size_t i = 0; i < inventory->unread.count; i++)
        for (size_t v = 0; v < in.visits.count; v++) {
            const char *metadata = in.visits.items[v].package->metadata;
            if (metadata && strncmp(inventory->unread.items[i], metadata, strlen(metadata)) == 0)
                KF_APPEND(in.pool, listing->paths, inventory->unread.items[i]);
        }
    if (in.read.count)
        note(&in, kf_compose(in.pool, "Read %zu installed distribution%s of %s.", in.read.count,
                             in.read.count == 1 ? "" : "s", environment->location.python.program));
    return KF_OK;
}
