/* A placement in the words of Slurm and Kubernetes. */
#include "report/check.h"

#include "base/words.h"
#include "fleet/host_list.h"
#include "report/json.h"
#include "support/map.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const kf_host *host_named(const kf_placement *placement, const char *name) {
    return &placement->fleet->hosts.items[kf_fleet_index_of(placement->fleet, name)];
}

/* Names go into commands, so one that a shell or a scheduler could read as something else is refused. */
static kf_status require_names(const kf_placement *placement, const kf_words *hosts, kf_error *error) {
    for (size_t i = 0; i < hosts->count; i++) {
        const char *name = hosts->items[i];
        if (!host_named(placement, name)->named)
            return KF_FAIL(error, KF_ERROR_ARGUMENT,
                           "the machine at %s has no name; add a host column, or 'NAME: ' before each line",
                           name);
        if (*name == '-' || name[strspn(name, NAME_CHARACTERS)])
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a name that a scheduler gives a node",
                           name);
    }
    return KF_OK;
}

kf_status kf_text_add_slurm_exclude(kf_text *text, const kf_placement *placement, kf_error *error) {
    KF_TRY(require_names(placement, &placement->excluded, error));
    kf_text_add_host_list(text, &placement->excluded, true);
    return KF_OK;
}

static json_t *requirement(const char *key, const char *operator, json_t * values) {
    return json_pack("{ss ss so}", "key", key, "operator", operator, "values", values);
}

static bool has_labels(const kf_labels *labels, const kf_labels *wanted) {
    for (size_t i = 0; i < wanted->count; i++) {
        const char *value = labels ? kf_label_value(labels, wanted->items[i].key) : NULL;
        if (!value || strcmp(value, wanted->items[i].value) != 0)
            return false;
    }
    return true;
}

/* Nodes with these labels, also those that join later, but for any that is excluded in spite of them. */
static json_t *term_by_labels(const kf_placement *placement, const kf_labels *labels) {
    json_t *expressions = json_array();
    json_t *fields = json_array();
    for (size_t i = 0; i < labels->count; i++)
        kf_json_append(expressions,
                       requirement(labels->items[i].key, "In", json_pack("[s]", labels->items[i].value)));
    for (size_t i = 0; i < placement->excluded.count; i++) {
        const kf_host *host = host_named(placement, placement->excluded.items[i]);
        /* The API takes one name in each. */
        if (has_labels(host->labels, labels))
            kf_json_append(fields, requirement("metadata.name", "NotIn", json_pack("[s]", host->name)));
    }
    json_t *term = json_pack("{so}", "matchExpressions", expressions);
    if (json_array_size(fields))
        kf_json_set(term, "matchFields", json_incref(fields));
    json_decref(fields);
    return term;
}

/* The kubelet's label holds the host's name in lower case. */
static json_t *hostname_json(const char *name) {
    char lower[KF_HOST_NAME_SIZE];
    size_t size = 0;
    for (; name[size]; size++)
        lower[size] = kf_lower(name[size]);
    return json_stringn(lower, size);
}

static const char *key_of(kf_pool *pool, const kf_labels *labels) {
    kf_text key = {0};
    for (size_t i = 0; i < labels->count; i++)
        kf_text_add(&key, "%s=%zu:%s", labels->items[i].key, strlen(labels->items[i].value),
                    labels->items[i].value);
    return kf_pool_take(pool, &key);
}

static json_t *terms_json(const kf_placement *placement) {
    json_t *terms = json_array();
    json_t *names = json_array();
    kf_pool scratch = {0};
    kf_map seen = {0};
    for (size_t i = 0; i < placement->running.count; i++) {
        const kf_host *host = host_named(placement, placement->running.items[i]);
        if (!host->labels)
            kf_json_append(names, hostname_json(host->name));
        else if (kf_map_add(&scratch, &seen, key_of(&scratch, host->labels)))
            kf_json_append(terms, term_by_labels(placement, host->labels));
    }
    if (json_array_size(names))
        kf_json_append(terms, json_pack("{s[o]}", "matchExpressions",
                                        requirement("kubernetes.io/hostname", "In", json_incref(names))));
    json_decref(names);
    kf_pool_free(&scratch);
    return terms;
}

kf_status kf_kubernetes_affinity(const kf_placement *placement, json_t **affinity, kf_error *error) {
    *affinity = NULL;
    if (!placement->running.count)
        return KF_FAIL(error, KF_ERROR_NO_IMAGE, "no machine of the fleet runs it");
    KF_TRY(require_names(placement, &placement->running, error));
    *affinity = json_pack("{s{s{so}}}", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
                          "nodeSelectorTerms", terms_json(placement));
    return KF_OK;
}
