#include "doctor/fleet_change.h"

#include "fix/spelling.h"

#include <stdlib.h>
#include <string.h>

/* A change, and for each setup whether it runs the subject afterwards. */
typedef struct candidate {
    bool *serves;
    size_t machines;
    kf_cure cure;
    kf_plans plans;
} candidate;

static int compare_places(const void *left, const void *right) {
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

void kf_list_hosts(kf_pool *pool, const kf_fleet *fleet, kf_machines *machines) {
    if (machines->setups.count == 1) {
        machines->hosts = machines->setups.items[0].hosts;
        return;
    }
    KF_ARRAY(size_t) places = {0};
    for (size_t s = 0; s < machines->setups.count; s++)
        for (size_t i = 0; i < machines->setups.items[s].hosts.count; i++)
            KF_APPEND(pool, places, kf_fleet_index_of(fleet, machines->setups.items[s].hosts.items[i]));
    if (places.count)
        qsort(places.items, places.count, sizeof *places.items, compare_places);
    for (size_t i = 0; i < places.count; i++)
        if (!i || places.items[i] != places.items[i - 1])
            KF_APPEND(pool, machines->hosts, fleet->hosts.items[places.items[i]].name);
}

static size_t machines_served(kf_pool *pool, const kf_fleet *fleet, const kf_judged_setups *all,
                              const bool *serves) {
    kf_setups setups = {0};
    for (size_t s = 0; s < all->count; s++)
        KF_APPEND(pool, setups, all->items[s].setup);
    return kf_placement_make(pool, fleet, setups.items, setups.count, serves).running.count;
}

static bool leaves_no_error(const kf_plans *plans) {
    for (size_t i = 0; i < plans->count; i++)
        if (!plans->items[i].is_whole)
            return false;
    return true;
}

/* Judges the setups that it serves together, and drops those that the best builds do not suit. False when it
 * has dropped any. */
static bool plan_for_served(kf_pool *pool, const kf_judged_setups *all, kf_reading *reading,
                            candidate *change) {
    KF_ARRAY(size_t) places = {0};
    for (size_t s = 0; s < all->count; s++)
        if (change->serves[s])
            KF_APPEND(pool, places, all->items[s].place);
    if (!places.count)
        return true;
    const kf_diagnosis together = kf_judge_reading(reading, places.items, places.count);
    change->plans = together.plans;
    change->cure.fix = NULL;
    for (size_t i = 0; i < together.findings.count; i++) {
        const kf_finding *finding = &together.findings.items[i];
        if (finding->is_planned && finding->cure.fix && finding->package)
            change->cure.fix = kf_compose(pool, "%s%s%s: %s", change->cure.fix ? change->cure.fix : "",
                                          change->cure.fix ? " " : "", finding->package, finding->cure.fix);
    }
    for (size_t s = 0, at = 0; together.unserved && s < all->count; s++)
        if (change->serves[s])
            change->serves[s] = !together.unserved[at++];
    return !together.unserved;
}

static candidate by_packages(kf_pool *pool, const kf_fleet *fleet, const kf_judged_setups *all,
                             kf_reading *reading) {
    candidate change = {.serves = kf_pool_allocate(pool, all->count + 1)};
    for (size_t s = 0; s < all->count; s++)
        change.serves[s] =
            all->items[s].reading == reading && leaves_no_error(&all->items[s].diagnosis.plans);
    while (!plan_for_served(pool, all, reading, &change))
        continue;
    /* What could not be judged stays so. */
    for (size_t s = 0; s < all->count; s++)
        change.serves[s] &= all->items[s].status != 2;
    if (change.cure.fix && leaves_no_error(&change.plans))
        change.machines = machines_served(pool, fleet, all, change.serves);
    return change;
}

/* The newest driver that its errors ask for; NULL unless that cures them all. */
static const kf_step *driver_that_cures(const kf_diagnosis *diagnosis) {
    const kf_step *newest = NULL;
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const kf_finding *finding = &diagnosis->findings.items[i];
        if (!finding->is_error)
            continue;
        const kf_step *step = finding->cure.steps;
        if (finding->kind != KF_FINDING_DRIVER_TOO_OLD || !step || step->kind != KF_STEP_NEWER_DRIVER)
            return NULL;
        newest = !newest || step->cuda > newest->cuda ? step : newest;
    }
    return newest;
}

static candidate by_driver(kf_pool *pool, const kf_fleet *fleet, const kf_judged_setups *all) {
    candidate change = {.serves = kf_pool_allocate(pool, all->count + 1)};
    for (size_t s = 0; s < all->count; s++) {
        const kf_step *step = driver_that_cures(&all->items[s].diagnosis);
        change.serves[s] = step || all->items[s].status == 0;
        if (step && (!change.cure.steps || step->cuda > change.cure.steps->cuda))
            change.cure.steps = kf_step_to_driver(pool, step->gpu, step->cuda);
    }
    change.machines = machines_served(pool, fleet, all, change.serves);
    return change;
}

kf_plans kf_choose_change(kf_pool *pool, const kf_fleet *fleet, kf_judged_setups *all,
                          kf_fleet_outcome *outcome) {
    candidate best = by_driver(pool, fleet, all);
    /* People can change their packages themselves, so that wins a tie with the driver. */
    for (size_t s = 0; s < all->count; s++) {
        if (s && all->items[s].reading == all->items[s - 1].reading)
            continue;
        const candidate other = by_packages(pool, fleet, all, all->items[s].reading);
        if (other.machines > best.machines || (other.machines == best.machines && best.cure.steps))
            best = other;
    }
    if (!best.machines || !(best.cure.steps || best.cure.fix))
        return (kf_plans){0};
    for (size_t s = 0; s < all->count; s++) {
        kf_judged_setup *each = &all->items[s];
        each->is_served = best.serves[s];
        if (best.cure.steps ? each->is_served && each->status : !each->is_served && !each->status)
            KF_APPEND(pool, outcome->moved.setups, each->setup);
    }
    kf_list_hosts(pool, fleet, &outcome->moved);
    outcome->change = best.cure;
    outcome->served = best.machines;
    return best.plans;
}

static bool depends_on_machine(kf_finding_kind kind) {
    return kind == KF_FINDING_NO_CODE || kind == KF_FINDING_DRIVER_TOO_OLD || kind == KF_FINDING_CPU_ONLY ||
           kind == KF_FINDING_WRONG_PROCESSOR || kind == KF_FINDING_COMPILER_TOO_OLD ||
           kind == KF_FINDING_COMPILER_TOO_NEW;
}

void kf_fit_cure_to_fleet(kf_pool *pool, kf_finding *finding, bool is_served) {
    finding->is_planned = false;
    finding->alternative = (kf_cure){0};
    if (is_served && finding->is_error)
        finding->cure = (kf_cure){0};
    else if (kf_changes_packages(finding->cure.steps) && finding->cure.fix &&
             depends_on_machine(finding->kind))
        finding->cure =
            (kf_cure){kf_compose(pool, "Give them an environment of their own. %s", finding->cure.fix),
                      kf_driver_step_of(pool, finding->cure.steps)};
}
