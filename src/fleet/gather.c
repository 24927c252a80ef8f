#include "fleet/gather.h"

#include "base/limits.h"
#include "fleet/host_list.h"
#include "machine/machine.h"
#include "target/gpu_facts.h"
#include "target/gpu_names.h"
#include "target/target.h"
#include "target/versions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TASK_NAME_SIZE = 32 };

typedef struct joining {
    kf_gatherer *gatherer;
    const kf_origin *origin;
    kf_words *members;
    size_t visits;
} joining;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static bool recall(const json_t *table, const char *key, size_t *index) {
    const json_t *found = json_object_get(table, key);
    *index = (size_t)json_integer_value(found);
    return found != NULL;
}

static kf_status remember(json_t *table, const char *key, size_t index, kf_error *error) {
    return json_object_set_new_nocheck(table, key, json_integer((json_int_t)index)) ? KF_FAIL_MEMORY(error)
                                                                                    : KF_OK;
}

static const char *name_of(const kf_origin *origin, char room[TASK_NAME_SIZE]) {
    if (origin->host)
        return origin->host;
    if (origin->task)
        snprintf(room, TASK_NAME_SIZE, "task %s", origin->task);
    else
        snprintf(room, TASK_NAME_SIZE, "line %zu", origin->line);
    return room;
}

kf_status kf_require_few_gpus(size_t count, kf_error *error) {
    return count > KF_MAX_DEVICES ? KF_FAIL(error, KF_ERROR_LIMIT,
                                            "a machine has more than the limit of %d GPUs", KF_MAX_DEVICES)
                                  : KF_OK;
}

static kf_status join_one(void *context, const char *name, kf_error *error) {
    joining *join = context;
    kf_fleet *fleet = join->gatherer->fleet;
    size_t index;
    if (!recall(join->gatherer->hosts, name, &index)) {
        index = fleet->hosts.count;
        const kf_host host = {strdup(name), join->origin->host != NULL, join->origin->labels};
        if (!host.name || !KF_PUSH(fleet->hosts, host)) {
            free(host.name);
            return KF_FAIL_MEMORY(error);
        }
        json_incref(host.labels);
        KF_TRY(remember(join->gatherer->hosts, name, index, error));
    }
    const char *kept = fleet->hosts.items[index].name;
    kf_words *members = join->members;
    /* A machine's next GPU is no new entry. A repeat within a list is one, since lists multiply. */
    if (!join->visits++ && members->count && members->items[members->count - 1] == kept)
        return KF_OK;
    KF_TRY(kf_require_few_machines(++join->gatherer->entries, error));
    return KF_PUSH(*members, kept) ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status join_group(kf_gatherer *gatherer, const kf_origin *origin, kf_words *members) {
    char room[TASK_NAME_SIZE];
    /* A task that named its host has answered, whatever else it printed. */
    if (origin->task && json_object_set_new(gatherer->remarks,
                                            name_of(&(kf_origin){.task = origin->task}, room), json_null()))
        return KF_FAIL_MEMORY(gatherer->error);
    return kf_expand_hosts(name_of(origin, room), join_one, &(joining){gatherer, origin, members, 0},
                           gatherer->error);
}

/* Adds all but a GPU that has only a name. */
static kf_status complete_setup(const kf_gatherer *gatherer, const kf_sighting *seen, kf_setup *setup) {
    kf_error *error = gatherer->error;
    if (*seen->capability &&
        (kf_gpu_parse(seen->capability, &setup->gpu, NULL) != KF_OK || setup->gpu.name[0]))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' is not a capability such as 8.6 or gfx90a",
                       seen->capability);
    if (*seen->capability && *seen->name)
        snprintf(setup->gpu.name, sizeof setup->gpu.name, "%s", seen->name);
    if (!setup->processor)
        setup->processor = kf_gpu_host_processor(&setup->gpu);
    if (setup->gpu.target.kind == KF_CODE_AMD)
        return KF_OK;
    if (gatherer->driver) {
        setup->driver = *gatherer->driver;
    } else {
        if (*seen->driver)
            KF_TRY(kf_driver_parse(seen->driver, &setup->driver, error));
        if (*seen->cuda)
            KF_TRY(kf_toolkit_parse(seen->cuda, &setup->driver.cuda, error));
    }
    setup->driver.force_jit = seen->force_jit;
    setup->driver.disable_jit = seen->disable_jit;
    setup->driver.lacks_jit_compiler = seen->lacks_jit_compiler;
    return KF_OK;
}

static int jit_bits(const kf_driver *driver) {
    return driver->force_jit | driver->disable_jit << 1 | driver->lacks_jit_compiler << 2;
}

static int compare_setups(const void *left, const void *right) {
    const kf_setup *a = left;
    const kf_setup *b = right;
    int order = kf_target_compare(a->gpu.target, b->gpu.target);
    order = order ? order : strcmp(a->gpu.name, b->gpu.name);
    order = order ? order : a->driver.cuda - b->driver.cuda;
    order = order ? order : strverscmp(a->driver.version, b->driver.version);
    order = order ? order : (int)a->processor - (int)b->processor;
    return order ? order : jit_bits(&a->driver) - jit_bits(&b->driver);
}

static kf_status add_setup(kf_gatherer *gatherer, const char *key, const kf_sighting *seen,
                           kf_host_processor processor) {
    if (json_object_size(gatherer->setups) == KF_MAX_FLEET_SETUPS)
        return KF_FAIL(gatherer->error, KF_ERROR_LIMIT,
                       "there are more than the limit of %d pairs of GPU and driver", KF_MAX_FLEET_SETUPS);
    kf_setup setup = {.processor = processor};
    kf_error unknown;
    if (!*seen->capability && kf_gpu_parse(seen->name, &setup.gpu, &unknown) != KF_OK) {
        if (!seen->name_may_be_unknown || unknown.status != KF_ERROR_ARGUMENT)
            return KF_FAIL(gatherer->error, unknown.status, "%s", unknown.message);
        return json_object_set_new_nocheck(gatherer->setups, key, json_string_nocheck(unknown.message))
                   ? KF_FAIL_MEMORY(gatherer->error)
                   : KF_OK;
    }
    KF_TRY(complete_setup(gatherer, seen, &setup));
    kf_setups *setups = &gatherer->fleet->setups;
    size_t index = 0;
    while (index < setups->count && compare_setups(&setups->items[index], &setup) != 0)
        index++;
    if (index == setups->count && !KF_PUSH(*setups, setup))
        return KF_FAIL_MEMORY(gatherer->error);
    return remember(gatherer->setups, key, index, gatherer->error);
}

/* A fleet spells the same few setups over and over, so each spelling is parsed once. */
static kf_status find_setup(kf_gatherer *gatherer, const kf_sighting *seen, kf_host_processor processor,
                            const json_t **found) {
    char key[512];
    if (strlen(seen->name) > KF_LONGEST_GPU_NAME)
        return KF_FAIL(gatherer->error, KF_ERROR_LIMIT, "a GPU's name has at most %d bytes",
                       KF_LONGEST_GPU_NAME);
    if (snprintf(key, sizeof key, "%s\n%s\n%s\n%s\n%d%d%d%d", seen->name, seen->capability, seen->driver,
                 seen->cuda, seen->force_jit, seen->disable_jit, seen->lacks_jit_compiler,
                 processor) >= (int)sizeof key)
        return KF_FAIL(gatherer->error, KF_ERROR_LIMIT, "a capability or a version is far too long");
    if (!(*found = json_object_get(gatherer->setups, key))) {
        KF_TRY(add_setup(gatherer, key, seen, processor));
        *found = json_object_get(gatherer->setups, key);
    }
    return KF_OK;
}

kf_status kf_gather_gpu(kf_gatherer *gatherer, const kf_origin *origin, const kf_sighting *sighting) {
    kf_sighting seen = *sighting;
    seen.name = or_empty(seen.name);
    seen.capability = or_empty(seen.capability);
    seen.driver = or_empty(seen.driver);
    seen.cuda = or_empty(seen.cuda);
    if (!*seen.name && !*seen.capability)
        return kf_gather_unjudged(gatherer, origin, KF_STATE_INCOMPLETE, "The file does not give its GPU.");
    const json_t *found;
    KF_TRY(find_setup(gatherer, &seen, origin->processor, &found));
    if (json_is_string(found))
        return kf_gather_unjudged(gatherer, origin, "unknown-gpu", json_string_value(found));
    kf_setup *setup = &gatherer->fleet->setups.items[json_integer_value(found)];
    if (!setup->driver.cuda && setup->gpu.target.kind != KF_CODE_AMD) {
        if (!seen.driver_is_optional)
            return kf_gather_unjudged(gatherer, origin, KF_STATE_INCOMPLETE,
                                      "The file does not give its driver.");
        gatherer->fleet->lacks_drivers = true;
    }
    return join_group(gatherer, origin, &setup->hosts);
}

static kf_status find_unjudged(kf_gatherer *gatherer, const char *key, const char *state, const char *cause,
                               size_t *index) {
    if (recall(gatherer->unjudged, key, index))
        return KF_OK;
    *index = gatherer->fleet->unjudged.count;
    const kf_unjudged group = {strdup(state), strdup(cause), strcmp(state, KF_STATE_NO_GPU) != 0, {0}};
    if (group.state && group.cause && KF_PUSH(gatherer->fleet->unjudged, group))
        return remember(gatherer->unjudged, key, *index, gatherer->error);
    free(group.state);
    free(group.cause);
    return KF_FAIL_MEMORY(gatherer->error);
}

kf_status kf_gather_unjudged(kf_gatherer *gatherer, const kf_origin *origin, const char *state,
                             const char *cause) {
    char key[1200];
    snprintf(key, sizeof key, "%s\n%s", state, or_empty(cause));
    size_t index;
    KF_TRY(find_unjudged(gatherer, key, state, or_empty(cause), &index));
    return join_group(gatherer, origin, &gatherer->fleet->unjudged.items[index].hosts);
}

kf_status kf_gather_remark(kf_gatherer *gatherer, const kf_origin *origin, const char *text) {
    char room[TASK_NAME_SIZE];
    const char *name = name_of(origin, room);
    const json_t *earlier = json_object_get(gatherer->remarks, name);
    if (json_is_null(earlier) || json_string_length(earlier) ||
        !json_object_set_new_nocheck(gatherer->remarks, name, json_string_nocheck(text)))
        return KF_OK;
    return KF_FAIL_MEMORY(gatherer->error);
}

kf_status kf_gather_untyped(kf_gatherer *gatherer, const kf_origin *origin) {
    char room[TASK_NAME_SIZE];
    return json_object_set_new_nocheck(gatherer->untyped, name_of(origin, room),
                                       json_string_nocheck(KF_CAUSE_UNTYPED))
               ? KF_FAIL_MEMORY(gatherer->error)
               : KF_OK;
}

typedef struct silence {
    kf_gatherer *gatherer;
    const char *state, *remark;
    size_t *answered;
} silence;

static kf_status add_if_silent(void *context, const char *name, kf_error *error) {
    const silence *heard = context;
    if (json_object_get(heard->gatherer->hosts, name))
        return kf_require_few_machines(++*heard->answered, error);
    KF_TRY(kf_gather_unjudged(heard->gatherer, &(kf_origin){.host = name}, heard->state, heard->remark));
    kf_fleet *fleet = heard->gatherer->fleet;
    fleet->hosts.items[fleet->hosts.count - 1].named = !strchr(name, ' ');
    return KF_OK;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_hosts(const void *a, const void *b) {
    return strverscmp(((const kf_host *)a)->name, ((const kf_host *)b)->name);
}

static void sort_members(kf_words *members) {
    if (!members->count)
        return;
    qsort((void *)members->items, members->count, sizeof *members->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < members->count; i++)
        if (members->items[i] != members->items[kept - 1])
            members->items[kept++] = members->items[i];
    members->count = kept;
}

static kf_status find_one_vendor_hosts(kf_fleet *fleet, kf_error *error) {
    if (!kf_setups_have_both_vendors(&fleet->setups))
        return KF_OK;
    unsigned *kinds = calloc(fleet->hosts.count + 1, sizeof *kinds);
    bool stored = kinds != NULL;
    for (int is_counted = 0; is_counted < 2; is_counted++)
        for (kf_setup *setup = fleet->setups.items; setup < fleet->setups.items + fleet->setups.count;
             setup++)
            for (size_t i = 0; stored && i < setup->hosts.count; i++) {
                unsigned *own = &kinds[kf_fleet_index_of(fleet, setup->hosts.items[i])];
                const unsigned kind = 1U << setup->gpu.target.kind;
                *own |= kind;
                if (is_counted && *own == kind)
                    stored = KF_PUSH(setup->one_vendor_hosts, setup->hosts.items[i]);
            }
    free(kinds);
    return stored ? KF_OK : KF_FAIL_MEMORY(error);
}

/* `remarks` has a cause for each list of hosts. */
static kf_status add_silent_hosts(kf_gatherer *gatherer, json_t *remarks, const char *state) {
    const char *name;
    json_t *remark;
    size_t answered = 0;
    json_object_foreach (remarks, name, remark) {
        if (json_is_string(remark))
            KF_TRY(kf_expand_hosts(name, add_if_silent,
                                   &(silence){gatherer, state, json_string_value(remark), &answered},
                                   gatherer->error));
    }
    return KF_OK;
}

kf_status kf_gatherer_finish(kf_gatherer *gatherer) {
    KF_TRY(add_silent_hosts(gatherer, gatherer->untyped, KF_STATE_INCOMPLETE));
    KF_TRY(add_silent_hosts(gatherer, gatherer->remarks, "no-record"));
    kf_fleet *fleet = gatherer->fleet;
    if (fleet->hosts.count)
        qsort(fleet->hosts.items, fleet->hosts.count, sizeof(kf_host), compare_hosts);
    size_t kept = 0;
    for (size_t i = 0; i < fleet->setups.count; i++) {
        sort_members(&fleet->setups.items[i].hosts);
        if (fleet->setups.items[i].hosts.count)
            fleet->setups.items[kept++] = fleet->setups.items[i];
    }
    fleet->setups.count = kept;
    if (kept)
        qsort(fleet->setups.items, kept, sizeof(kf_setup), compare_setups);
    for (size_t i = 0; i < fleet->unjudged.count; i++)
        sort_members(&fleet->unjudged.items[i].hosts);
    return find_one_vendor_hosts(fleet, gatherer->error);
}

kf_status kf_gatherer_open(kf_gatherer *gatherer) {
    gatherer->hosts = json_object();
    gatherer->setups = json_object();
    gatherer->unjudged = json_object();
    gatherer->remarks = json_object();
    gatherer->untyped = json_object();
    return gatherer->hosts && gatherer->setups && gatherer->unjudged && gatherer->remarks && gatherer->untyped
               ? KF_OK
               : KF_FAIL_MEMORY(gatherer->error);
}

void kf_gatherer_close(kf_gatherer *gatherer) {
    json_decref(gatherer->hosts);
    json_decref(gatherer->setups);
    json_decref(gatherer->unjudged);
    json_decref(gatherer->remarks);
    json_decref(gatherer->untyped);
}

size_t kf_fleet_index_of(const kf_fleet *fleet, const char *name) {
    const kf_host wanted = {.name = (char *)name};
    const kf_host *found =
        bsearch(&wanted, fleet->hosts.items, fleet->hosts.count, sizeof wanted, compare_hosts);
    return (size_t)(found - fleet->hosts.items);
}

void kf_fleet_free(kf_fleet *fleet) {
    for (size_t i = 0; i < fleet->hosts.count; i++) {
        free(fleet->hosts.items[i].name);
        json_decref(fleet->hosts.items[i].labels);
    }
    for (size_t i = 0; i < fleet->setups.count; i++) {
        free((void *)fleet->setups.items[i].hosts.items);
        free((void *)fleet->setups.items[i].one_vendor_hosts.items);
    }
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        free(fleet->unjudged.items[i].state);
        free(fleet->unjudged.items[i].cause);
        free((void *)fleet->unjudged.items[i].hosts.items);
    }
    free(fleet->hosts.items);
    free(fleet->setups.items);
    free(fleet->unjudged.items);
    *fleet = (kf_fleet){0};
}
