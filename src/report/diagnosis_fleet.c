/* What the reports of `doctor` say of a fleet, and of the plan. */
#include "report/diagnosis.h"

#include "doctor/fleet.h"
#include "fix/spelling.h"
#include "report/check.h"

enum { MOST_NAMED = 3 };

/* "(Tesla V100, driver 535.104 and 550.54)". */
static void add_setups(kf_pool *pool, kf_text *out, const kf_setups *setups) {
    kf_words gpus = {0};
    kf_words drivers = {0};
    for (size_t i = 0; i < setups->count; i++) {
        const kf_setup *setup = &setups->items[i];
        kf_pool_add_once(pool, &gpus,
                         *setup->gpu.name
                             ? setup->gpu.name
                             : kf_gpu_capability(&setup->gpu, kf_pool_allocate(pool, KF_TARGET_NAME_SIZE)));
        if (*setup->driver.version)
            kf_pool_add_once(pool, &drivers, setup->driver.version);
    }
    kf_text_add(out, "(%s%s%s)", kf_pool_list(pool, &gpus, MOST_NAMED), drivers.count ? "; driver " : "",
                drivers.count ? kf_pool_list(pool, &drivers, MOST_NAMED) : "");
}

const char *kf_machines_in_words(kf_pool *pool, const kf_machines *machines) {
    kf_text text = {0};
    kf_text_add_some_hosts(&text, &machines->hosts, "--json");
    kf_text_add(&text, " ");
    add_setups(pool, &text, &machines->setups);
    return kf_pool_take(pool, &text);
}

const char *kf_fleet_in_words(kf_pool *pool, const kf_fleet_outcome *outcome) {
    const kf_placement *placement = &outcome->placement;
    const size_t unjudged = placement->excluded.count - outcome->failing;
    kf_text text = {0};
    kf_text_add_count(&text, placement->fleet->hosts.count, "machine");
    if (!placement->excluded.count)
        kf_text_add(&text, ": all can run it");
    else
        kf_text_add(&text, ": %zu can run it", placement->running.count);
    if (outcome->failing)
        kf_text_add(&text, ", %zu cannot", outcome->failing);
    if (unjudged)
        kf_text_add(&text, ", %zu could not be judged", unjudged);
    return kf_pool_take(pool, &text);
}

kf_words kf_unjudged_in_words(kf_pool *pool, const kf_fleet_outcome *outcome) {
    const kf_fleet *fleet = outcome->placement.fleet;
    kf_words sentences = {0};
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        const kf_unjudged *group = &fleet->unjudged.items[i];
        kf_text text = {0};
        kf_text_add(&text, "Not judged (%s) on ", group->state);
        kf_text_add_some_hosts(&text, &group->hosts, "--json");
        kf_text_add(&text, ".%s%s", *group->cause ? " " : "", group->cause);
        KF_APPEND(pool, sentences, kf_pool_take(pool, &text));
    }
    return sentences;
}

static const char *change_in_words(kf_pool *pool, const kf_fleet_outcome *outcome) {
    if (!outcome->served)
        return NULL;
    const size_t count = outcome->placement.fleet->hosts.count;
    const char *who = outcome->served == count
                          ? "all machines"
                          : kf_compose(pool, "%zu of the %zu machines", outcome->served, count);
    const char *moved =
        !outcome->moved.hosts.count
            ? ""
            : kf_compose(pool, outcome->change.steps ? " That is on %s." : " It then no longer runs on %s.",
                         kf_machines_in_words(pool, &outcome->moved));
    return kf_compose(pool, "One change lets %s run it. %s%s", who,
                      kf_spell_cure(pool, &outcome->change, &(kf_installer){0}).fix, moved);
}

const char *kf_plan_in_words(kf_pool *pool, const kf_diagnosis *diagnosis) {
    if (diagnosis->fleet)
        return change_in_words(pool, diagnosis->fleet);
    const bool is_shown = kf_has_joint_plan(diagnosis) && kf_spell_plans(pool, &diagnosis->plans).command;
    return is_shown ? "One command makes these fixes together:" : NULL;
}

json_t *kf_fleet_outcome_json(const kf_fleet_outcome *outcome) {
    json_t *value = kf_fleet_json(&outcome->placement);
    json_object_set_new(value, "running_after_fix",
                        outcome->served ? json_integer((json_int_t)outcome->served) : json_null());
    return value;
}
