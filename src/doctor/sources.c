#include "doctor/sources.h"

#include "base/limits.h"
#include "catalogue/catalogue.h"
#include "packages/lock.h"
#include "packages/version.h"

#include <string.h>

static const kf_rebuild rebuilds[] = {
#include "rebuilds.rows"
};

static const char *text_in(const json_t *record, const char *part, const char *key) {
    return json_string_value(json_object_get(part ? json_object_get(record, part) : record, key));
}

kf_origin kf_origin_of(const kf_inventory *inventory, const kf_package *package) {
    kf_pool *pool = inventory->pool;
    json_t *record = NULL;
    if (package->metadata)
        kf_tree_read_json(kf_inventory_tree(inventory),
                          kf_pool_join(pool, package->metadata, "direct_url.json"), &record, NULL);
    const char *url = text_in(record, NULL, "url");
    const char *tool = text_in(record, "vcs_info", "vcs");
    const char *commit = text_in(record, "vcs_info", "commit_id");
    const char *folder = text_in(record, NULL, "subdirectory");
    kf_origin origin = {.is_editable =
                            json_is_true(json_object_get(json_object_get(record, "dir_info"), "editable"))};
    if (url && kf_list_matches("file://* http*://* ssh://* git://*", url))
        origin.url = commit
                         ? kf_compose(pool, "%s+%s@%s",
                                      tool && kf_list_matches("hg svn bzr", tool) ? tool : "git", url, commit)
                         : kf_pool_string(pool, url);
    if (origin.url && folder)
        origin.url = kf_compose(pool, "%s#subdirectory=%s", origin.url, folder);
    json_decref(record);
    return origin;
}

bool kf_is_from_index(const kf_inventory *inventory, const kf_package *package) {
    if (package->locked)
        return !package->locked->is_direct;
    return !package->project && !(package->locked && package->locked->is_direct) &&
           !kf_origin_of(inventory, package).url;
}

bool kf_is_published_binary(const kf_inventory *inventory, const kf_package *package) {
    kf_pool *pool = inventory->pool;
    return package->metadata &&
           strstr(kf_tree_peek(pool, kf_inventory_tree(inventory),
                               kf_pool_join(pool, package->metadata, "WHEEL"), KF_MIB / 64),
                  "manylinux");
}

/* A record has a channel's name, or its URL, perhaps with a platform at the end and a secret inside. The
 * tool's own settings have that secret too. */
static const char *as_channel(kf_pool *pool, const char *recorded) {
    const char *scheme = strstr(recorded, "://");
    const kf_words parts = kf_pool_split(pool, scheme ? scheme + 3 : recorded, "/");
    const bool has_short_name =
        !scheme || (parts.count && kf_list_matches("*.anaconda.org *.anaconda.com", parts.items[0]));
    kf_text text = {0};
    if (!has_short_name)
        kf_text_add(&text, "%.*s:/%s", (int)(scheme - recorded), recorded, scheme[3] == '/' ? "/" : "");
    for (size_t i = scheme && has_short_name; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (scheme && i == 1 && strcmp(part, "t") == 0)
            i++;
        else if (i + 1 < parts.count || !kf_list_matches("noarch linux-* win-* osx-*", part))
            kf_text_add(&text, "%s%s", text.size ? "/" : "",
                        !i && strchr(part, '@') ? strrchr(part, '@') + 1 : part);
    }
    const char *channel = kf_pool_take(pool, &text);
    return kf_list_matches("pkgs/*", channel)    ? "defaults"
           : *channel && !strchr("-<", *channel) ? channel
                                                 : NULL;
}

const char *kf_channel_of(const kf_inventory *inventory, const kf_package *package) {
    json_t *record = NULL;
    if (package->conda_record)
        kf_tree_read_json(kf_inventory_tree(inventory), package->conda_record, &record, NULL);
    const char *recorded = text_in(record, NULL, "channel");
    const char *channel = recorded ? as_channel(inventory->pool, recorded) : NULL;
    json_decref(record);
    return channel;
}

const kf_rebuild *kf_rebuild_of(const kf_package *package) {
    static const kf_rebuild none = {0};
    for (size_t i = 0; i < KF_COUNT(rebuilds); i++)
        if (kf_list_matches(rebuilds[i].names, package->name) &&
            kf_version_meets(package->version, rebuilds[i].versions))
            return &rebuilds[i];
    return &none;
}

/* The catalogue knows of its own projects. Any other has a source if it was built where it is installed. */
static bool index_has_source(const kf_inventory *inventory, const kf_package *package) {
    const kf_builds builds = kf_builds_of(package->name);
    const kf_build *nearest = builds.count ? &builds.items[builds.count - 1] : NULL;
    for (size_t i = 0; i < builds.count; i++)
        if (kf_version_compare(builds.items[i].release, package->version) == 0)
            nearest = &builds.items[i];
    return nearest ? nearest->has_source
                   : package->framework || kf_rebuild_of(package)->names ||
                         !kf_is_published_binary(inventory, package);
}

const kf_step *kf_step_to_rebuild(const kf_inventory *inventory, const kf_package *package, kf_step step) {
    kf_pool *pool = inventory->pool;
    const kf_origin origin = kf_origin_of(inventory, package);
    const bool is_known_project = package->framework || kf_rebuild_of(package)->names;
    const char *url = origin.url && kf_list_matches("*.whl", origin.url) ? NULL : origin.url;
    /* A wheel that was installed by its path may share its name with another project on the index. */
    if (package->conda_name || package->locked || (origin.url && !url && !is_known_project) ||
        (!url && !index_has_source(inventory, package)))
        return NULL;
    step.kind = KF_STEP_REBUILD;
    step.words =
        KF_WORDS(url                 ? url
                 : *package->version ? kf_compose(pool, "%s==%.*s", package->title,
                                                  (int)strcspn(package->version, "+"), package->version)
                                     : package->title);
    step.shunned_wheel = url ? NULL : package->title;
    step.is_editable = url && origin.is_editable;
    if (kf_rebuild_of(package)->forced_by) {
        KF_APPEND(pool, step.settings, kf_rebuild_of(package)->forced_by);
        KF_APPEND(pool, step.settings, "TRUE");
    }
    return kf_step_new(pool, step);
}
